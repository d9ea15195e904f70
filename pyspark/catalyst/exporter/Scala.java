package planlab;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Access to Scala objects that works on Scala 2.12 and 2.13, and to methods that only some Spark releases have. */
final class Scala {
    /** Maps a class to the parameter names of its constructor. */
    private static final Map FIELD_NAMES = new ConcurrentHashMap();

    /** Returns the elements of a Scala collection. */
    static List toList(Object collection) {
        List list = new ArrayList();
        scala.collection.Iterator elements = ((scala.collection.Iterable) collection).toIterator();
        while (elements.hasNext()) {
            list.add(elements.next());
        }
        return list;
    }

    static scala.collection.immutable.List toSeq(List list) {
        scala.collection.immutable.List seq = scala.collection.immutable.Nil$.MODULE$;
        for (int i = list.size() - 1; i >= 0; i--) {
            seq = new scala.collection.immutable.$colon$colon(list.get(i), seq);
        }
        return seq;
    }

    /** Returns the content of a Scala Option, or null. */
    static Object getOrNull(Object option) {
        return option instanceof scala.Some ? ((scala.Some) option).get() : null;
    }

    /** Returns the result of target's method without parameters, or null if it has no method called name. */
    static Object callIfDefined(Object target, String name) {
        try {
            return target.getClass().getMethod(name).invoke(target);
        } catch (NoSuchMethodException e) {
            return null;
        } catch (InvocationTargetException e) {
            throw new IllegalStateException(name + " failed: " + e.getCause(), e.getCause());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns the simple name of a class of Spark's, and the qualified name of any other, which may reuse a simple name. */
    static String getClassName(Object object) {
        String name = object.getClass().getName();
        return name.startsWith("org.apache.spark.sql.catalyst.") || name.startsWith("org.apache.spark.sql.execution.")
            ? name.substring(name.lastIndexOf('.') + 1).replace("$", "") : name;
    }

    /** Returns the field names of a case class. Scala 2.12 has no productElementName, so they are read from copy. */
    static String[] getFieldNames(scala.Product product) {
        String[] names = (String[]) FIELD_NAMES.get(product.getClass());
        if (names != null) {
            return names;
        }
        names = new String[product.productArity()];
        for (int i = 0; i < names.length; i++) {
            names[i] = "field" + i;
        }
        for (Method method : product.getClass().getDeclaredMethods()) {
            if (method.getName().equals("copy") && method.getParameterCount() >= names.length) {
                for (int i = 0; i < names.length; i++) {
                    names[i] = method.getParameters()[i].getName();
                }
            }
        }
        FIELD_NAMES.put(product.getClass(), names);
        return names;
    }
}
