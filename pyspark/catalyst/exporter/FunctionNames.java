package planlab;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.TimeZoneAwareExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.internal.SQLConf$;

/**
 * Finds the built-in SQL functions that denote an expression. A name counts only if the function's builder, applied to the
 * expression's children under the session's settings, returns an equal expression. So no flag or argument order is assumed.
 */
final class FunctionNames {
    /** Maps a class name to the names under which it is registered. */
    private static final Map NAMES_BY_CLASS = indexNames();
    /** The number of trailing literals that may be default arguments. */
    private static final int MAX_DEFAULTS = 3;

    /** The session's functions, in which a UDF may shadow a built-in function. */
    private final FunctionRegistry registry;

    FunctionNames(FunctionRegistry registry) {
        this.registry = registry;
    }

    private static Map indexNames() {
        FunctionRegistry builtins = FunctionRegistry$.MODULE$.builtin();
        Map names = new HashMap();
        for (Object function : Scala.toList(builtins.listFunction())) {
            String className = ((ExpressionInfo) Scala.getOrNull(builtins.lookupFunction((FunctionIdentifier) function))).getClassName();
            names.putIfAbsent(className, new TreeSet());
            ((Set) names.get(className)).add(((FunctionIdentifier) function).funcName());
        }
        return names;
    }

    /** Returns a record of each function that denotes e, with the length of the shortest prefix of e's children that it needs. */
    List listFunctions(Expression e) {
        Set names = new LinkedHashSet();
        if (!(e instanceof UserDefinedExpression)) {
            names.add(e.prettyName());
        }
        if (NAMES_BY_CLASS.containsKey(e.getClass().getName())) {
            names.addAll((Set) NAMES_BY_CLASS.get(e.getClass().getName()));
        }
        List children = Scala.toList(e.children());
        int minArity = children.size();
        while (minArity > Math.max(1, children.size() - MAX_DEFAULTS) && children.get(minArity - 1) instanceof Literal) {
            minArity--;
        }
        List functions = new ArrayList();
        for (Object name : names) {
            for (int arity = minArity; arity <= children.size(); arity++) {
                if (isDenotedBy(e, new FunctionIdentifier((String) name), children.subList(0, arity))) {
                    Map function = new LinkedHashMap();
                    function.put("name", name);
                    function.put("arity", arity);
                    functions.add(function);
                    break;
                }
            }
        }
        return functions;
    }

    private boolean isDenotedBy(Expression e, FunctionIdentifier name, List arguments) {
        Object builder = Scala.getOrNull(registry.lookupFunctionBuilder(name));
        if (builder == null) {
            return false;
        }
        try {
            Object built = ((scala.Function1) builder).apply(Scala.toSeq(arguments));
            if (built instanceof TimeZoneAwareExpression && ((TimeZoneAwareExpression) built).timeZoneId().isEmpty()) {
                built = ((TimeZoneAwareExpression) built).withTimeZone(SQLConf$.MODULE$.get().sessionLocalTimeZone());
            }
            return built.equals(e);
        } catch (Exception rejected) {
            return false;
        } catch (AssertionError rejected) {
            return false;
        }
    }
}
