package planlab;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.trees.TreePattern$;
import org.apache.spark.sql.types.ObjectType;

/**
 * Finds or replaces the arguments of an expression: the subexpressions whose values planlab computes and passes to
 * planlab_call. They are normally the children that are not constant. The body of a lambda or of TryEval cannot be
 * computed beforehand, so there they are the columns that it reads.
 */
final class ArgumentMapper {
    private final List arguments = new ArrayList();
    /** Yields the new arguments, or is null to keep the old ones. */
    private Iterator replacements;
    /** Has the IDs of the lambda parameters and common expressions that the expression itself defines. */
    private final Set boundIds = new HashSet();

    static List listArguments(Expression e) {
        ArgumentMapper mapper = new ArgumentMapper();
        mapper.mapChildren(e, false);
        return mapper.arguments;
    }

    static Expression replaceArguments(Expression e, List replacements) {
        ArgumentMapper mapper = new ArgumentMapper();
        mapper.replacements = replacements.iterator();
        return mapper.mapChildren(e, false);
    }

    static boolean isConstant(Expression e) {
        return e.foldable() && !e.containsPattern(TreePattern$.MODULE$.CURRENT_LIKE());
    }

    static boolean hasType(Expression e) {
        try {
            return e.dataType() != null;
        } catch (Exception unsupported) {
            return false;
        }
    }

    /** Returns whether the result of e can be stored in a column. */
    static boolean isValue(Expression e) {
        boolean isSyntax = e instanceof LambdaFunction || e instanceof SortOrder || e instanceof NamedArgumentExpression;
        return !isSyntax && hasType(e) && !(e.dataType() instanceof ObjectType);
    }

    /** If isDeferred is true, e is inside a lambda or a TryEval. */
    private Expression mapChildren(Expression e, boolean isDeferred) {
        if (e instanceof LambdaFunction) {
            for (Object parameter : Scala.toList(((LambdaFunction) e).arguments())) {
                boundIds.add(((NamedExpression) parameter).exprId());
            }
        }
        List children = Scala.toList(e.children());
        if (Scala.getClassName(e).equals("With")) {
            for (Object definition : children.subList(1, children.size())) {
                boundIds.add(Scala.callIfDefined(definition, "id"));
            }
        }
        boolean defersChildren = isDeferred || e instanceof LambdaFunction || e instanceof TryEval;
        boolean readsRows = false;
        for (Object child : children) {
            readsRows |= !isConstant((Expression) child);
        }
        for (int i = 0; i < children.size(); i++) {
            Expression child = (Expression) children.get(i);
            boolean isRequired = i == 0 && !readsRows && e instanceof AggregateFunction; // the argument supplies the row count
            if (isRequired || isArgument(child, defersChildren)) {
                arguments.add(child);
                children.set(i, replacements == null ? child : replacements.next());
            } else if (!isConstant(child)) {
                children.set(i, mapChildren(child, defersChildren));
            }
        }
        return replacements == null || children.isEmpty() ? e : (Expression) e.withNewChildren(Scala.toSeq(children));
    }

    private boolean isArgument(Expression e, boolean isDeferred) {
        if (e instanceof NamedLambdaVariable) {
            return !boundIds.contains(((NamedLambdaVariable) e).exprId());
        }
        if (Scala.getClassName(e).equals("CommonExpressionRef")) {
            return !boundIds.contains(Scala.callIfDefined(e, "id"));
        }
        if (isConstant(e) || !isValue(e)) {
            return false;
        }
        return !isDeferred || e instanceof Attribute || e instanceof OuterReference || e instanceof SubqueryExpression
            || e instanceof AggregateExpression || e instanceof WindowExpression;
    }
}
