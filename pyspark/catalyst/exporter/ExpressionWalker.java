package planlab;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InheritAnalysisRules;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.PivotFirst;
import org.apache.spark.sql.catalyst.plans.logical.HintInfo;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.StructType;

/** Converts expressions to records. */
final class ExpressionWalker {
    final Table table = new Table();
    final TypeWalker types = new TypeWalker();
    private final PlanWalker plans;
    private final FunctionNames functionNames;
    /** Has, for each enclosing operator, a map from the exprId of an input column to its ordinal. The innermost is last. */
    private final List scopes = new ArrayList();
    /** Has the exprIds of the parameters of the enclosing lambdas. */
    private final List lambdaParameters = new ArrayList();
    /** Maps the ID of a common expression of With to the index of its record. */
    private final Map commonExpressions = new HashMap();
    private final Map handles = new HashMap();

    ExpressionWalker(PlanWalker plans, FunctionNames functionNames) {
        this.plans = plans;
        this.functionNames = functionNames;
    }

    int getScopeCount() {
        return scopes.size();
    }

    void pushScope(List inputs) {
        Map ordinals = new HashMap();
        int ordinal = 0;
        for (Object input : inputs) {
            for (Object attribute : Scala.toList(((LogicalPlan) input).output())) {
                ordinals.putIfAbsent(((Attribute) attribute).exprId(), Integer.valueOf(ordinal++));
            }
        }
        scopes.add(ordinals);
    }

    void popScope() {
        scopes.remove(scopes.size() - 1);
    }

    /** Returns the index of the record of e. An alias, and a wrapper of the expression that Spark evaluates, have no record. */
    int exportExpression(Expression e) {
        String className = Scala.getClassName(e);
        List children = Scala.toList(e.children());
        if (e instanceof Alias || e instanceof InheritAnalysisRules) {
            return exportExpression((Expression) children.get(0));
        }
        if (className.equals("With")) {
            for (Object definition : children.subList(1, children.size())) {
                Expression body = (Expression) Scala.callIfDefined(definition, "child");
                commonExpressions.put(Scala.callIfDefined(definition, "id"), Integer.valueOf(exportExpression(body)));
            }
            return exportExpression((Expression) children.get(0));
        }
        if (className.equals("CommonExpressionRef")) {
            return ((Integer) commonExpressions.get(Scala.callIfDefined(e, "id"))).intValue();
        }
        Map record = new LinkedHashMap();
        record.put("class", className);
        record.put("type", types.exportTypeOf(e));
        if (e instanceof OuterReference) {
            exportReference(((OuterReference) e).exprId(), 1, scopes.size(), record);
        } else if (e instanceof Attribute) {
            exportReference(((Attribute) e).exprId(), 0, 1, record);
        } else if (e instanceof NamedLambdaVariable) {
            record.put("ordinal", lambdaParameters.lastIndexOf(((NamedLambdaVariable) e).exprId()));
        } else if (e instanceof SubqueryExpression) {
            record.put("plan", plans.exportPlan((LogicalPlan) ((SubqueryExpression) e).plan()));
        } else if (e instanceof Literal) {
            exportLiteral((Literal) e, record);
        } else {
            return exportCall(e, children, record);
        }
        return table.intern(record, e);
    }

    private void exportLiteral(Literal literal, Map record) {
        try {
            record.put("value", TypeWalker.exportValue(literal.value(), literal.dataType()));
        } catch (UnsupportedOperationException e) {
            record.put("class", "OpaqueLiteral");
            record.put("name", "literal");
            record.put("attributes", Collections.singletonMap("value", getHandle(literal)));
        }
    }

    /** Adds to record the depth and ordinal of the column id, which is searched from minDepth to before endDepth. */
    private void exportReference(ExprId id, int minDepth, int endDepth, Map record) {
        record.put("ordinal", -1);
        for (int depth = endDepth - 1; depth >= minDepth; depth--) {
            Object ordinal = ((Map) scopes.get(scopes.size() - 1 - depth)).get(id);
            if (ordinal != null) {
                record.put("depth", depth);
                record.put("ordinal", ordinal);
            }
        }
    }

    private int exportCall(Expression e, List children, Map record) {
        int enclosingCount = lambdaParameters.size();
        if (e instanceof LambdaFunction) {
            for (Object parameter : Scala.toList(((LambdaFunction) e).arguments())) {
                lambdaParameters.add(((NamedExpression) parameter).exprId());
            }
        }
        List operands = new ArrayList(children);
        if (e instanceof PivotFirst) {
            for (Object value : Scala.toList(((PivotFirst) e).pivotColumnValues())) {
                operands.add(new Literal(value, ((PivotFirst) e).pivotColumn().dataType()));
            }
        }
        record.put("children", exportExpressions(operands));
        lambdaParameters.subList(enclosingCount, lambdaParameters.size()).clear();
        record.put("attributes", exportAttributes(e, children));
        int count = table.records.size();
        int index = table.intern(record, e);
        if (index == count) {
            annotateCall(e, children, table.getRecord(index));
        }
        return index;
    }

    private List exportExpressions(List expressions) {
        List indexes = new ArrayList();
        for (Object e : expressions) {
            indexes.add(exportExpression((Expression) e));
        }
        return indexes;
    }

    /** Returns the fields of e other than its children. */
    private Map exportAttributes(Expression e, List children) {
        Map attributes = new LinkedHashMap();
        String[] names = Scala.getFieldNames(e);
        for (int i = 0; i < names.length; i++) {
            List trees = new ArrayList();
            Object field = e.productElement(i);
            exportAttribute(names[i], field, attributes, trees);
            if (field instanceof scala.Some && trees.size() == 1) {
                attributes.put(names[i], "defined");
            }
            for (Object tree : trees) {
                if (!containsInstance(children, tree)) {
                    attributes.put(names[i], getHandle(field));
                }
            }
        }
        Object evalMode = attributes.containsKey("evalContext") ? Scala.callIfDefined(e, "evalMode") : null;
        if (evalMode != null) {
            attributes.put("evalMode", evalMode.toString());
        }
        return attributes;
    }

    /** Appends the expressions and plans in field to trees. If it has any other content, it adds field to attributes as text. */
    void exportAttribute(String name, Object field, Map attributes, List trees) {
        if (field instanceof ExprId || collectTrees(field, trees)) {
            return;
        }
        Object content = field instanceof scala.Some ? Scala.getOrNull(field) : field;
        boolean isPrintable = content == null || content instanceof String || content instanceof Number || content instanceof Boolean
            || content instanceof Character || content instanceof scala.Enumeration.Value || content instanceof HintInfo
            || content instanceof scala.Product && ((scala.Product) content).productArity() == 0;
        attributes.put(name, isPrintable ? String.valueOf(content) : getHandle(content));
    }

    /** Appends the tree nodes in field to trees, and returns whether field has no other content. */
    private static boolean collectTrees(Object field, List trees) {
        List elements = new ArrayList();
        if (field instanceof TreeNode) {
            return trees.add(field);
        } else if (field instanceof scala.collection.Seq && !(field instanceof StructType)) {
            elements = Scala.toList(field);
        } else if (field instanceof scala.Option || field instanceof scala.Tuple2) {
            for (int i = 0; i < ((scala.Product) field).productArity(); i++) {
                elements.add(((scala.Product) field).productElement(i));
            }
        } else {
            return false;
        }
        boolean hasOnlyTrees = true;
        for (Object element : elements) {
            hasOnlyTrees &= collectTrees(element, trees);
        }
        return hasOnlyTrees;
    }

    /** Returns text that identifies object without revealing it: it may hold a pickled function or credentials. */
    String getHandle(Object object) {
        handles.putIfAbsent(object, "#" + handles.size());
        return (String) handles.get(object);
    }

    static boolean containsInstance(List list, Object instance) {
        for (int i = 0; i < list.size(); i++) {
            if (list.get(i) == instance) {
                return true;
            }
        }
        return false;
    }

    /** Adds to record the properties of e that are not part of its identity. */
    private void annotateCall(Expression e, List children, Map record) {
        record.put("name", e instanceof UserDefinedExpression ? ((UserDefinedExpression) e).name() : e.prettyName());
        if (e instanceof UserDefinedExpression) {
            record.put("isUDF", true);
        }
        if (!e.deterministic()) {
            record.put("nondeterministic", true);
        }
        if (ArgumentMapper.isConstant(e)) {
            record.put("isConstant", true);
        }
        if (ArgumentMapper.isValue(e)) {
            Map childIndexes = new IdentityHashMap();
            for (int i = 0; i < children.size(); i++) {
                childIndexes.put(children.get(i), ((List) record.get("children")).get(i));
            }
            List arguments = new ArrayList();
            for (Object argument : ArgumentMapper.listArguments(e)) {
                Object index = childIndexes.get(argument);
                arguments.add(index != null ? index : Integer.valueOf(exportExpression((Expression) argument)));
            }
            record.put("arguments", arguments);
            record.put("functions", functionNames.listFunctions(e));
        }
    }
}
