package planlab;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.ClassUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/**
 * The operations on a job's JVM that py4j cannot perform, or performs too slowly. Janino compiles this file, so it has no
 * generics or lambdas. It calls Scala by reflection, since the classes differ between Spark 3 and 4.
 */
public class Bridge {
    private static final String SQL = "org.apache.spark.sql.";

    /** Each element is {a WeakReference to an analyzed plan, its annotation}. */
    private static final List annotations = new ArrayList();

    private Object session;
    private Object originalSettings;

    private static Object call(Object target, String name, Object... arguments) throws Exception {
        Class type = target instanceof Class ? (Class) target : target.getClass();
        for (Method method : type.getMethods()) {
            Class[] parameters = method.getParameterTypes();
            boolean matches = method.getName().equals(name) && parameters.length == arguments.length;
            for (int i = 0; matches && i < parameters.length; i++) {
                matches = ClassUtils.primitiveToWrapper(parameters[i]).isInstance(arguments[i]);
            }
            if (matches) {
                try {
                    method.setAccessible(true);
                    return method.invoke(target, arguments);
                } catch (InvocationTargetException e) {
                    throw e.getCause() instanceof Exception ? (Exception) e.getCause() : (Exception) e;
                }
            }
        }
        throw new NoSuchMethodException(type.getName() + "." + name);
    }

    /** Calls each of the methods in path, which are separated by dots, on the result of the previous one. */
    private static Object get(Object target, String path) throws Exception {
        for (String name : path.split("\\.")) {
            target = call(target, name);
        }
        return target;
    }

    private static Object getSingleton(String name) throws Exception {
        return Class.forName(name + "$").getField("MODULE$").get(null);
    }

    private static List toList(Object scalaCollection) throws Exception {
        List items = new ArrayList();
        scala.collection.Iterator iterator = (scala.collection.Iterator) call(scalaCollection, "iterator");
        while (iterator.hasNext()) {
            items.add(iterator.next());
        }
        return items;
    }

    private static boolean isInstance(Object object, String simpleName) {
        return object.getClass().getSimpleName().equals(simpleName);
    }

    /** Returns a clone of jobSession, without its listeners and temporary views. */
    public Object openSession(Object jobSession) throws Exception {
        session = call(jobSession, "cloneSession");
        get(session, "listenerManager.clear");
        get(session, "sessionState.catalog.clearTempTables");
        call(get(session, "conf"), "set", "spark.sql.limit.initialNumPartitions", "16");
        originalSettings = get(session, "sessionState.conf.getAllConfs");
        return session;
    }

    public void restoreSettings() throws Exception {
        Object conf = get(session, "sessionState.conf");
        call(conf, "clear");
        for (Object entry : toList(originalSettings)) {
            call(conf, "setConfString", get(entry, "_1"), get(entry, "_2"));
        }
    }

    /** Calls a method of this class under the session's settings. */
    private class Operation extends scala.runtime.AbstractFunction0 implements Callable {
        String jobGroup = "planlab-" + UUID.randomUUID();
        String name;
        Object[] arguments;

        public Object call() throws Exception {
            ((SparkContext) Bridge.get(session, "sparkContext")).setJobGroup(jobGroup, "planlab check", true);
            Bridge.call(Bridge.getSingleton(SQL + "SparkSession"), "setActiveSession", session);
            return Bridge.call(Bridge.getSingleton(SQL + "execution.SQLExecution"), "withSQLConfPropagated", session, this);
        }

        public Object apply() {
            try {
                return Bridge.call(Bridge.this, name, arguments);
            } catch (Exception e) {
                throw new RuntimeException(e);
            }
        }
    }

    /**
     * Calls the method name of this class, and cancels its Spark jobs after timeoutMillis. It uses a new thread, so that the
     * job's thread keeps its active session and its local properties.
     */
    public Object runOperation(String name, List arguments, long timeoutMillis) throws Exception {
        Operation operation = new Operation();
        operation.name = name;
        operation.arguments = arguments.toArray();
        FutureTask task = new FutureTask((Callable) operation);
        Thread thread = new Thread(task, operation.jobGroup);
        thread.setDaemon(true);
        thread.start();
        try {
            return task.get(timeoutMillis, TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            Throwable cause = e.getCause();
            while (cause.getCause() != null && (!(cause instanceof org.apache.spark.SparkThrowable) || cause instanceof org.apache.spark.SparkException)) {
                cause = cause.getCause();
            }
            throw new Exception(cause.toString());
        } finally {
            if (task.cancel(true)) {
                ((SparkContext) get(session, "sparkContext")).cancelJobGroup(operation.jobGroup);
            }
        }
    }

    public Object runSQL(String text) throws Exception {
        return call(session, "sql", text);
    }

    /** Returns a DataFrame of plan, which must not contain a command. */
    public Object createDataFrame(Object plan) throws Exception {
        String prefix = session.getClass().getName().startsWith(SQL + "classic.") ? SQL + "classic." : SQL;
        return call(getSingleton(prefix + "Dataset"), "ofRows", session, plan);
    }

    public Object renameColumns(Object dataFrame, List names) throws Exception {
        return call(dataFrame, "toDF", new Object[] {names.toArray(new String[0])});
    }

    public Object createCountDataFrame(Object dataFrame) throws Exception {
        return call(call(dataFrame, "groupBy", getSingleton("scala.collection.immutable.Nil")), "count");
    }

    public Object selectExpressions(Object dataFrame, List expressions) throws Exception {
        return call(dataFrame, "selectExpr", new Object[] {expressions.toArray(new String[0])});
    }

    public Map zipLists(List keys, List values) {
        Map entries = new TreeMap();
        for (int i = 0; i < keys.size(); i++) {
            entries.put(keys.get(i), values.get(i));
        }
        return entries;
    }

    /** Returns a DataFrame of the rows of dataFrame, of whose plan, partitioning and order the optimizer knows nothing. */
    public Object detachDataFrame(Object dataFrame) throws Exception {
        return call(session, "internalCreateDataFrame", get(dataFrame, "queryExecution.toRdd"), get(dataFrame, "schema"), Boolean.FALSE);
    }

    public Object createCheckpoint(Object dataFrame) throws Exception {
        return call(dataFrame, "localCheckpoint");
    }

    public Object readArrowFile(String path, String schema) throws Exception {
        Object utilities = getSingleton(SQL + "api.python.PythonSQLUtils");
        Object json = get(call(getSingleton(SQL + "types.StructType"), "fromDDL", schema), "json");
        return call(utilities, "toDataFrame", call(utilities, "readArrowStreamFromFile", path), json, session);
    }

    private static DataOutputStream openFile(String path) throws Exception {
        return new DataOutputStream(new BufferedOutputStream(new FileOutputStream(path), 1 << 16));
    }

    private static void writeRow(DataOutputStream out, Object row) throws Exception {
        byte[] bytes = ((UnsafeRow) row).getBytes();
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    /** Writes at most maxRows rows of dataFrame to the file path, and returns their number. It adds no operator to the plan. */
    public int writeFirstRows(Object dataFrame, String path, Integer maxRows) throws Exception {
        InternalRow[] rows = (InternalRow[]) call(get(dataFrame, "queryExecution.executedPlan"), "executeTake", maxRows);
        DataOutputStream out = openFile(path);
        try {
            for (InternalRow row : rows) {
                writeRow(out, row);
            }
        } finally {
            out.close();
        }
        return rows.length;
    }

    /** Writes the rows of dataFrame to the file path, one partition at a time. It stops and returns false after maxBytes. */
    public boolean writeAllRows(Object dataFrame, String path, Number maxBytes) throws Exception {
        scala.collection.Iterator rows = (scala.collection.Iterator) get(dataFrame, "queryExecution.executedPlan.executeToIterator");
        DataOutputStream out = openFile(path);
        try {
            for (long size = 0; rows.hasNext();) {
                UnsafeRow row = (UnsafeRow) rows.next();
                size += 4 + row.getSizeInBytes();
                if (size > maxBytes.longValue()) {
                    return false;
                }
                writeRow(out, row);
            }
        } finally {
            out.close();
        }
        return true;
    }

    public Object countRows(Object dataFrame) throws Exception {
        return get(dataFrame, "queryExecution.toRdd.count");
    }

    public long getMaxHeapBytes() {
        return Runtime.getRuntime().maxMemory();
    }

    /**
     * Returns whether computing rdd may call Python functions of the job. PySpark's own function for a local list only changes
     * the serializer. For an RDD of the job it also converts each row, in createDataFrame or in DataFrameReader.
     */
    public boolean runsPythonFunctions(Object rdd) throws Exception {
        List lineage = new ArrayList();
        lineage.add(rdd);
        for (int i = 0; i < lineage.size(); i++) {
            if (isInstance(lineage.get(i), "PythonRDD")) {
                StringBuilder pickled = new StringBuilder();
                for (Object code : toList(get(readField(lineage.get(i), "func"), "command"))) {
                    pickled.append((char) ((Byte) code).intValue());
                }
                if (pickled.indexOf("_reserialize") < 0 || pickled.indexOf("toInternal") >= 0 || pickled.indexOf("DataFrameReader") >= 0) {
                    return true;
                }
            }
            for (Object dependency : toList(get(lineage.get(i), "dependencies"))) {
                if (!lineage.contains(get(dependency, "rdd"))) {
                    lineage.add(get(dependency, "rdd"));
                }
            }
        }
        return false;
    }

    /** Returns the file relation that the leaf plan reads, or null. */
    private static Object getFileRelation(Object plan) throws Exception {
        Object relation = isInstance(plan, "LogicalRelation") ? get(plan, "relation") : null;
        return relation != null && isInstance(relation, "HadoopFsRelation") ? relation : null;
    }

    /** Returns the name of the directory or the file that the leaf plan reads, or "". */
    public String getSourceName(Object plan) throws Exception {
        Object relation = getFileRelation(plan);
        List paths = relation == null ? (List) new ArrayList() : toList(get(relation, "location.rootPaths"));
        return paths.size() == 1 ? ((Path) paths.get(0)).getName().replaceAll("[.].*", "") : "";
    }

    /** Returns whether the leaf plan reads text files, and drops or reports their malformed records. */
    public boolean handlesMalformedRecords(Object plan) throws Exception {
        Object relation = getFileRelation(plan);
        String description = relation == null ? "" : get(relation, "options") + " " + get(relation, "dataSchema.catalogString");
        return description.matches("(?is).*(dropmalformed|corrupt_?record).*");
    }

    /** Returns {the bucket count, the bucket columns...} of the table that the leaf plan reads, as JSON. It may be empty. */
    public String formatBucketing(Object plan) throws Exception {
        Object relation = getFileRelation(plan);
        List items = new ArrayList();
        for (Object buckets : relation == null ? (List) new ArrayList() : toList(get(relation, "bucketSpec"))) {
            items.add(get(buckets, "numBuckets").toString());
            items.addAll(toList(get(buckets, "bucketColumnNames")));
        }
        return new ObjectMapper().writeValueAsString(items);
    }

    /** Returns the size of the files that the leaf plan reads, or -1 if it reads none. */
    public Object getFileBytes(Object plan) throws Exception {
        Object relation = getFileRelation(plan);
        return relation == null ? (Object) Long.valueOf(-1L) : get(relation, "sizeInBytes");
    }

    /** Returns a hash of all that determines the rows of the file relation plan, including the current state of its files. */
    public String hashFileRelation(Object plan) throws Exception {
        Object relation = getFileRelation(plan);
        Object empty = getSingleton("scala.collection.immutable.Nil");
        StringBuilder text = new StringBuilder();
        text.append(get(relation, "fileFormat").getClass()).append(get(relation, "options")).append(get(relation, "dataSchema.json"));
        text.append(get(plan, "schema.json")).append(originalSettings);
        Configuration configuration = (Configuration) get(session, "sessionState.newHadoopConf");
        for (Object partition : toList(call(get(relation, "location"), "listFiles", empty, empty))) {
            text.append(get(partition, "values"));
            for (Object file : toList(get(partition, "files"))) {
                Path path = (Path) get(file, "getPath");
                FileStatus status = path.getFileSystem(configuration).getFileStatus(path);
                text.append(path).append(Arrays.asList(new Object[] {get(file, "getLen"), status.getLen(), status.getModificationTime()}));
            }
        }
        return UUID.nameUUIDFromBytes(text.toString().getBytes("UTF-8")).toString();
    }

    /** Returns the URIs of the data files under directory, one a line. It fails if there are more than maxCount entries. */
    public String listFiles(String directory, Integer maxCount) throws Exception {
        Path root = new Path(directory);
        FileSystem fileSystem = root.getFileSystem((Configuration) get(session, "sessionState.newHadoopConf"));
        List entries = new ArrayList();
        if (fileSystem.exists(root)) {
            entries.add(fileSystem.getFileStatus(root));
        }
        StringBuilder files = new StringBuilder();
        for (int i = 0; i < entries.size(); i++) {
            FileStatus entry = (FileStatus) entries.get(i);
            if (entries.size() > maxCount.intValue()) {
                throw new Exception("the directory has more than " + maxCount + " entries");
            } else if (!entry.isDirectory()) {
                files.append(entry.getPath()).append('\n');
            } else if (i == 0 || !entry.getPath().getName().matches("[._][^=]*")) {
                entries.addAll(Arrays.asList(fileSystem.listStatus(entry.getPath())));
            }
        }
        return files.toString();
    }

    public Object getTableMetadata(String name) throws Exception {
        Object identifier = call(get(session, "sessionState.sqlParser"), "parseTableIdentifier", name);
        return call(get(session, "sessionState.catalog"), "getTableMetadata", identifier);
    }

    /** Returns the names and types of schema, with the lengths of CHAR and VARCHAR columns. */
    public Object formatRawSchema(Object schema) throws Exception {
        return get(call(getSingleton(SQL + "catalyst.util.CharVarcharUtils"), "getRawSchema", schema), "catalogString");
    }

    public Object readFiles(String format, Object schema, Map options, List paths) throws Exception {
        Object reader = call(call(call(get(session, "read"), "format", format), "schema", schema), "options", options);
        return call(reader, "load", new Object[] {paths.toArray(new String[0])});
    }

    /** Returns the value of a private field. */
    public Object readField(Object object, String name) throws Exception {
        for (Class type = object.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field.get(object);
                }
            }
        }
        return null;
    }

    /** Returns the JSON of a Scala map of strings, or of a Scala sequence of strings. */
    public String formatJSON(Object scalaCollection) throws Exception {
        List items = toList(scalaCollection);
        Map entries = new TreeMap();
        boolean isMap = scalaCollection instanceof scala.collection.Map;
        for (int i = 0; isMap && i < items.size(); i++) {
            entries.put(get(items.get(i), "_1"), get(items.get(i), "_2"));
        }
        return new ObjectMapper().writeValueAsString(isMap ? (Object) entries : (Object) items);
    }

    /** Attaches annotation to the identity of plan, for as long as the job references that. */
    public void annotatePlan(Object plan, String annotation) {
        synchronized (annotations) {
            annotations.add(new Object[] {new WeakReference(plan), annotation});
        }
    }

    /** Returns each annotated subplan of plan followed by its annotation, in preorder. */
    public List findAnnotations(Object plan) throws Exception {
        Map byPlan = new IdentityHashMap();
        synchronized (annotations) {
            for (Iterator entries = annotations.iterator(); entries.hasNext();) {
                Object[] entry = (Object[]) entries.next();
                Object annotated = ((WeakReference) entry[0]).get();
                if (annotated == null) {
                    entries.remove();
                } else {
                    byPlan.put(annotated, entry[1]);
                }
            }
        }
        List found = new ArrayList();
        if (!byPlan.isEmpty()) {
            for (Object subplan : listSubplans(plan, new ArrayList(), true)) {
                Object annotation = byPlan.remove(subplan);
                if (annotation != null) {
                    found.add(subplan);
                    found.add(annotation);
                }
            }
        }
        return found;
    }

    /** Returns each table or view that the SQL text of plan names, followed by its qualified name as a JSON array. */
    public List findRelations(Object plan) throws Exception {
        List found = new ArrayList();
        for (Object subplan : listSubplans(plan, new ArrayList(), false)) {
            Object child = isInstance(subplan, "SubqueryAlias") ? get(subplan, "child") : subplan;
            boolean isTable = child.getClass().getSimpleName().matches("View|LogicalRelation|HiveTableRelation|DataSourceV2Relation");
            if (child != subplan && isTable) {
                List name = toList(get(subplan, "identifier.qualifier"));
                name.add(get(subplan, "identifier.name"));
                found.add(subplan);
                found.add(new ObjectMapper().writeValueAsString(name));
            }
        }
        return found;
    }

    private static List listSubplans(Object plan, List subplans, boolean entersViews) throws Exception {
        subplans.add(plan);
        if (entersViews || !isInstance(plan, "View")) {
            org.apache.spark.sql.catalyst.plans.QueryPlan node = (org.apache.spark.sql.catalyst.plans.QueryPlan) plan;
            List inputs = toList(node.children());
            inputs.addAll(toList(node.subqueries()));
            for (Object input : inputs) {
                listSubplans(input, subplans, entersViews);
            }
        }
        return subplans;
    }
}
