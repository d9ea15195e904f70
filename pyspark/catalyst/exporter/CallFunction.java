package planlab;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;

/** The builder of planlab_call(export, expression, argument...), which is an exported expression with other arguments. */
final class CallFunction extends scala.runtime.AbstractFunction1 {
    private static final AtomicInteger EXPORT_COUNT = new AtomicInteger();
    /** Maps the ID of an export to the list of its expressions. */
    private static final Map EXPORTS = new ConcurrentHashMap();

    /** Returns the positive ID of a new export. */
    static int addExport(List expressions) {
        int id = EXPORT_COUNT.incrementAndGet();
        EXPORTS.put(Integer.valueOf(id), expressions);
        return id;
    }

    static void removeExport(int id) {
        EXPORTS.remove(Integer.valueOf(id));
    }

    public Object apply(Object argumentSeq) {
        List arguments = Scala.toList(argumentSeq);
        Object id = ((Literal) arguments.get(0)).value();
        List expressions = (List) EXPORTS.get(id);
        if (expressions == null) {
            throw new IllegalArgumentException("planlab_call: export " + id + " has been released");
        }
        Expression original = (Expression) expressions.get(((Integer) ((Literal) arguments.get(1)).value()).intValue());
        return ArgumentMapper.replaceArguments(original, arguments.subList(2, arguments.size()));
    }
}
