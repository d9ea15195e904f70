package planlab;

import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.unsafe.types.CalendarInterval;
import org.apache.spark.unsafe.types.UTF8String;

/** Converts data types and values to records. */
final class TypeWalker {
    final Table table = new Table();
    /** Maps a DataType to the index of its record. */
    private final Map indexes = new HashMap();

    /** Returns the type index of e, which is that of void if e has no type, as a window specification has none. */
    int exportTypeOf(Expression e) {
        return exportType(ArgumentMapper.hasType(e) ? e.dataType() : DataTypes.NullType);
    }

    private int exportType(DataType type) {
        if (indexes.containsKey(type)) {
            return ((Integer) indexes.get(type)).intValue();
        }
        Map record = new LinkedHashMap();
        List fields = new ArrayList();
        record.put("name", type.catalogString());
        if (type instanceof ArrayType) {
            record.put("kind", "array");
            fields.add(exportField("element", ((ArrayType) type).elementType()));
        } else if (type instanceof MapType) {
            record.put("kind", "map");
            fields.add(exportField("key", ((MapType) type).keyType()));
            fields.add(exportField("value", ((MapType) type).valueType()));
        } else if (type instanceof StructType) {
            record.put("kind", "struct");
            for (StructField field : ((StructType) type).fields()) {
                fields.add(exportField(field.name(), field.dataType()));
            }
        } else if (type instanceof UserDefinedType) {
            record.put("kind", "udt");
            fields.add(exportField(type.simpleString(), ((UserDefinedType) type).sqlType()));
        }
        record.put("fields", fields);
        int index = table.intern(record, type);
        indexes.put(type, Integer.valueOf(index));
        return index;
    }

    Map exportField(String name, DataType type) {
        Map field = new LinkedHashMap();
        field.put("name", name);
        field.put("type", exportType(type));
        return field;
    }

    /** Returns null, the text of a scalar, or a list with the items of a nested value. It throws for any other value. */
    static Object exportValue(Object value, DataType type) {
        List items = new ArrayList();
        if (value == null) {
            return null;
        } else if (value instanceof Boolean || value instanceof Number) {
            return value instanceof Float ? String.valueOf(((Float) value).doubleValue()) : value.toString();
        } else if (value instanceof Decimal) {
            return ((Decimal) value).toJavaBigDecimal().toPlainString();
        } else if (value instanceof UTF8String && UTF8String.fromString(value.toString()).equals(value)) {
            return value.toString();
        } else if (value instanceof byte[]) {
            return Base64.getEncoder().encodeToString((byte[]) value);
        } else if (value instanceof CalendarInterval) {
            CalendarInterval interval = (CalendarInterval) value;
            return interval.months + " " + interval.days + " " + interval.microseconds;
        } else if (type instanceof ArrayType) {
            for (int i = 0; i < ((ArrayData) value).numElements(); i++) {
                items.add(exportElement((ArrayData) value, i, ((ArrayType) type).elementType()));
            }
        } else if (type instanceof MapType) {
            for (int i = 0; i < ((MapData) value).numElements(); i++) {
                items.add(exportElement(((MapData) value).keyArray(), i, ((MapType) type).keyType()));
                items.add(exportElement(((MapData) value).valueArray(), i, ((MapType) type).valueType()));
            }
        } else if (type instanceof StructType) {
            StructField[] fields = ((StructType) type).fields();
            for (int i = 0; i < fields.length; i++) {
                items.add(exportElement((InternalRow) value, i, fields[i].dataType()));
            }
        } else {
            throw new UnsupportedOperationException();
        }
        return items;
    }

    private static Object exportElement(SpecializedGetters items, int index, DataType type) {
        return items.isNullAt(index) ? null : exportValue(items.get(index, type), type);
    }
}
