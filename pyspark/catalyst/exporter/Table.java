package planlab;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A list of distinct JSON objects, each with the first Catalyst object that it describes. */
final class Table {
    final List records = new ArrayList();
    final List sources = new ArrayList();
    private final Map indexes = new HashMap();

    /** Returns the index of record, which it appends if it is new. Later changes to the stored copy do not affect its identity. */
    int intern(Map record, Object source) {
        Integer index = (Integer) indexes.get(record);
        if (index == null) {
            index = Integer.valueOf(records.size());
            indexes.put(record, index);
            records.add(new LinkedHashMap(record));
            sources.add(source);
        }
        return index.intValue();
    }

    Map getRecord(int index) {
        return (Map) records.get(index);
    }
}
