package planlab;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;

/** Builds a plan that runs by itself from a subplan of an export. As a function, it maps a plan or an expression. */
final class PlanSplicer extends scala.runtime.AbstractFunction1 {
    private final PlanWalker walker;
    /** Maps the index of a node to its replacement. */
    private final Map replacements;
    private final Set definedIds = new HashSet();
    /** Maps the ID of each CTE that the subplan references but does not define to its definition, in dependency order. */
    private final Map missingDefinitions = new LinkedHashMap();

    PlanSplicer(PlanWalker walker, Map replacements) {
        this.walker = walker;
        this.replacements = replacements;
    }

    LogicalPlan buildPlan(LogicalPlan root) {
        LogicalPlan plan = mapPlan(root);
        return missingDefinitions.isEmpty() ? plan : new WithCTE(plan, Scala.toSeq(new ArrayList(missingDefinitions.values())));
    }

    public Object apply(Object tree) {
        if (tree instanceof LogicalPlan) {
            return mapPlan((LogicalPlan) tree);
        }
        if (tree instanceof SubqueryExpression) {
            return ((SubqueryExpression) tree).withNewPlan(mapPlan((LogicalPlan) ((SubqueryExpression) tree).plan()));
        }
        return ((Expression) tree).mapChildren(this);
    }

    private LogicalPlan mapPlan(LogicalPlan plan) {
        Object index = walker.indexes.get(plan);
        if (index != null && replacements.containsKey(index)) {
            return renameOutput((LogicalPlan) replacements.get(index), plan);
        }
        if (plan instanceof CTERelationDef) {
            definedIds.add(Long.valueOf(((CTERelationDef) plan).id()));
        }
        if (plan instanceof CTERelationRef) {
            Long id = Long.valueOf(((CTERelationRef) plan).cteId());
            if (!definedIds.contains(id)) {
                missingDefinitions.put(id, mapPlan((LogicalPlan) walker.definitions.get(id)));
            }
        }
        return (LogicalPlan) ((LogicalPlan) plan.mapChildren(this)).mapExpressions(this);
    }

    /** Returns the rows of replacement under the names and exprIds of the output of original. */
    private static LogicalPlan renameOutput(LogicalPlan replacement, LogicalPlan original) {
        List columns = Scala.toList(replacement.output());
        List targets = Scala.toList(original.output());
        List aliases = new ArrayList();
        for (int i = 0; i < targets.size(); i++) {
            Attribute target = (Attribute) targets.get(i);
            Expression column = (Expression) columns.get(targets.indexOf(target)); // a repeated exprId needs one definition
            aliases.add(new Alias(column, target.name(), target.exprId(), target.qualifier(), new scala.Some(target.metadata()),
                Scala.toSeq(new ArrayList())));
        }
        return new Project(Scala.toSeq(aliases), replacement);
    }
}
