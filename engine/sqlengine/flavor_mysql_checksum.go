package sqlengine

import "strings"

const mysqlTrimFraction = "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {}))"

// mysqlHashing uses SHA2 because MySQL 9.6 has MD5 only in an optional component. CONCAT returns NULL past max_allowed_packet.
var mysqlHashing = hashing{
	hash: "CAST(CONV(LEFT(SHA2({}, 256), 15), 16, 10) AS SIGNED)", toPosition: "{}", divide: "DIV",
	concatenate: func(texts ...string) string { return "CONCAT(" + strings.Join(texts, ", ") + ")" },
	text:        "CONVERT({} USING utf8mb4)", native: "HEX({})", float: "CONVERT({} + 0e0 USING utf8mb4)",
	anyDecimal: fillTemplate(mysqlTrimFraction, "CONVERT({} + 0.0 USING utf8mb4)"), trimFraction: mysqlTrimFraction, binary: "LOWER(HEX({}))",
	localTime: fillTemplate(mysqlTrimFraction, "CONVERT(CAST({} AS DATETIME(6)) USING utf8mb4)"),
	instant:   "CONVERT(CAST(NULLIF(UNIX_TIMESTAMP({}), 0) * 1000000 AS SIGNED) USING utf8mb4)", // the zero date is not the epoch
}
