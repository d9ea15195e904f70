package planlab;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.DateTimeUtils$;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.internal.SQLConf$;

/**
 * Exports one analyzed plan in the format of export.go. Janino compiles this source, so it has no generics or lambdas.
 */
public class Exporter {
    private static final int FORMAT = 1;
    /** The settings that are exported even if the session does not set them, because their defaults vary. */
    private static final String[] SETTINGS = {"spark.sql.ansi.enabled", "spark.sql.session.timeZone", "spark.sql.caseSensitive"};

    private PlanWalker walker;
    private int id;

    /** Returns plan, which session analyzed, as JSON. */
    public String export(SparkSession session, final LogicalPlan plan) throws Exception {
        release();
        SQLConf conf = session.sessionState().conf();
        walker = new PlanWalker(session.sessionState().functionRegistry());
        id = CallFunction.addExport(walker.expressions.table.sources);
        Map settings = new TreeMap();
        for (String name : SETTINGS) {
            settings.put(name, conf.getConfString(name));
        }
        Map export = new LinkedHashMap();
        export.put("format", FORMAT);
        export.put("id", id);
        export.put("release", session.version());
        export.put("settings", settings);
        export.put("zone", DateTimeUtils$.MODULE$.getZoneId(conf.sessionLocalTimeZone()).normalized().getId().replaceAll("^Z$", "UTC"));
        export.put("root", SQLConf$.MODULE$.withExistingConf(conf, new scala.runtime.AbstractFunction0() {
            public Object apply() {
                return Integer.valueOf(Exporter.this.exportRoot(plan));
            }
        }));
        export.put("types", walker.expressions.types.table.records);
        export.put("expressions", walker.expressions.table.records);
        export.put("nodes", walker.table.records);
        return new ObjectMapper().writeValueAsString(export);
    }

    int exportRoot(LogicalPlan plan) {
        return walker.exportPlan(plan);
    }

    /** Defines the temporary function planlab_call in session. It evaluates the expressions of every export. */
    public void registerFunction(SparkSession session) {
        session.sessionState().functionRegistry().createOrReplaceTempFunction("planlab_call", new CallFunction(), "scala_udf");
    }

    /** Returns the index of subplan, which is an object of the exported plan, or -1. */
    public int findNode(LogicalPlan subplan) {
        return walker.indexes.containsKey(subplan) ? ((Integer) walker.indexes.get(subplan)).intValue() : -1;
    }

    /** Returns the subplan at the index node, with the CTE definitions that it needs. */
    public LogicalPlan getPlan(int node) {
        return replacePlans(node, new TreeMap());
    }

    /** Is getPlan with each occurrence of a node in the keys of replacements replaced by its value, which has the same column types. */
    public LogicalPlan replacePlans(int node, Map replacements) {
        return new PlanSplicer(walker, replacements).buildPlan((LogicalPlan) walker.table.sources.get(node));
    }

    /** Drops the references to the exported plan. Its expressions can no longer be evaluated. */
    public void release() {
        CallFunction.removeExport(id);
        walker = null;
    }
}
