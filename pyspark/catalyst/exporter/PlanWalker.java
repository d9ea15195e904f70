package planlab;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.LateralJoin;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;
import org.apache.spark.sql.catalyst.trees.TreePattern$;

/**
 * Converts plan nodes to records. A column is identified by its ordinal and not by its exprId, so the copies of a subplan
 * that a self-join creates share one record.
 */
final class PlanWalker {
    final Table table = new Table();
    final ExpressionWalker expressions;
    /** Maps each visited plan object to the index of its record. */
    final Map indexes = new IdentityHashMap();
    /** Maps the ID of a CTE to its CTERelationDef. */
    final Map definitions = new HashMap();
    private final List leaves = new ArrayList();
    /** Maps a plan object to the subquery depth at which it was last visited. */
    private final Map depths = new IdentityHashMap();

    PlanWalker(FunctionRegistry registry) {
        expressions = new ExpressionWalker(this, new FunctionNames(registry));
    }

    int exportPlan(LogicalPlan plan) {
        Integer depth = Integer.valueOf(expressions.getScopeCount());
        if (depth.equals(depths.get(plan))) {
            return ((Integer) indexes.get(plan)).intValue();
        }
        Map record = new LinkedHashMap();
        record.put("class", Scala.getClassName(plan));
        record.put("output", exportOutput(plan));
        List children = listChildren(plan);
        List childIndexes = new ArrayList();
        for (Object child : children) {
            childIndexes.add(exportPlan((LogicalPlan) child));
        }
        record.put("children", childIndexes);
        if (children.isEmpty()) {
            record.put("source", identifyLeaf(plan));
        } else if (plan instanceof SubqueryAlias) {
            record.put("alias", ((SubqueryAlias) plan).alias());
        } else if (!(plan instanceof WithCTE || plan instanceof CTERelationRef)) {
            exportFields(plan, children, record);
        }
        int count = table.records.size();
        int index = table.intern(record, plan);
        if (index == count) {
            annotateNode(plan, table.getRecord(index));
        }
        indexes.put(plan, Integer.valueOf(index));
        depths.put(plan, depth);
        return index;
    }

    /** Returns the children of plan, where the definition of a CTE is the child of each reference and not of WithCTE. */
    private List listChildren(LogicalPlan plan) {
        List children = new ArrayList();
        if (plan instanceof WithCTE) {
            for (Object definition : Scala.toList(((WithCTE) plan).cteDefs())) {
                definitions.put(Long.valueOf(((CTERelationDef) definition).id()), definition);
            }
            children.add(((WithCTE) plan).plan());
        } else if (plan instanceof CTERelationRef) {
            children.add(((CTERelationDef) definitions.get(Long.valueOf(((CTERelationRef) plan).cteId()))).child());
        } else {
            children = Scala.toList(plan.children());
        }
        return children;
    }

    private List exportOutput(LogicalPlan plan) {
        List output = new ArrayList();
        for (Object attribute : Scala.toList(plan.output())) {
            output.add(expressions.types.exportField(((Attribute) attribute).name(), ((Attribute) attribute).dataType()));
        }
        return output;
    }

    /** Returns the index in leaves of the first leaf that reads the same data as leaf. */
    private int identifyLeaf(LogicalPlan leaf) {
        for (int i = 0; i < leaves.size(); i++) {
            if (leaf.sameResult((LogicalPlan) leaves.get(i))) {
                return i;
            }
        }
        leaves.add(leaf);
        return leaves.size() - 1;
    }

    private void exportFields(LogicalPlan plan, List children, Map record) {
        List inputs = new ArrayList(children);
        if (plan instanceof LateralJoin) {
            inputs.add(((LateralJoin) plan).right().plan());
        }
        expressions.pushScope(inputs);
        Map expressionFields = new LinkedHashMap();
        Map attributes = new LinkedHashMap();
        String[] names = Scala.getFieldNames(plan);
        for (int i = 0; i < names.length; i++) {
            List trees = new ArrayList();
            expressions.exportAttribute(names[i], plan.productElement(i), attributes, trees);
            List fieldIndexes = new ArrayList();
            for (Object tree : trees) {
                if (tree instanceof Expression) {
                    fieldIndexes.add(expressions.exportExpression((Expression) tree));
                } else if (!ExpressionWalker.containsInstance(children, tree)) {
                    attributes.put(names[i], expressions.getHandle(plan.productElement(i)));
                }
            }
            if (!fieldIndexes.isEmpty()) {
                expressionFields.put(names[i], fieldIndexes);
            }
        }
        expressions.popScope();
        if (plan instanceof Aggregate) {
            List keys = Scala.toList(((Aggregate) plan).groupingExpressions());
            for (int i = keys.size() - 1; i >= 0; i--) { // Spark's planner merges the groups of the first key with the marker
                if (keys.get(i) instanceof NamedExpression && ((NamedExpression) keys.get(i)).metadata().contains("spark.sessionWindow")) {
                    attributes.put("sessionKey", String.valueOf(i));
                }
            }
        }
        record.put("expressions", expressionFields);
        record.put("attributes", attributes);
    }

    /** Adds to record the properties of plan that are not part of its identity. */
    private void annotateNode(LogicalPlan plan, Map record) {
        if (!plan.deterministic()) {
            record.put("nondeterministic", true);
        }
        if (plan.containsPattern(TreePattern$.MODULE$.CURRENT_LIKE())) {
            record.put("readsContext", true);
        }
        String callSite = findCallSite(Scala.toList(plan.expressions()));
        if (callSite != null) {
            record.put("callSite", callSite);
        }
    }

    /** Returns the FILE:LINE of the outermost of expressions and their descendants that has one, or null. */
    private static String findCallSite(List expressions) {
        for (int i = 0; i < expressions.size(); i++) {
            Expression expression = (Expression) expressions.get(i);
            Object context = Scala.callIfDefined(expression.origin(), "pysparkErrorContext");
            if (context == null) {
                return null; // before Spark 4
            }
            if (context instanceof scala.Some) {
                return (String) ((scala.Tuple2) Scala.getOrNull(context))._2();
            }
            expressions.addAll(Scala.toList(expression.children()));
        }
        return null;
    }
}
