package sqlengine

// sparkTrimFraction leaves a number in scientific notation unchanged.
const sparkTrimFraction = `regexp_replace({}, '[.]0+$|([.][0-9]*[1-9])0+$', '$1')`

// sparkJSON converts any value to JSON that keeps NULL fields and microseconds.
const sparkJSON = "to_json(struct({}), map('ignoreNullFields', 'false', " +
	"'timestampFormat', 'yyyyMMddHHmmssSSSSSSXXXXX', 'timestampNTZFormat', 'yyyyMMddHHmmssSSSSSS'))"

// sparkHashing returns hashes as decimals, since a sum of BIGINT values would overflow.
var sparkHashing = hashing{
	hash: "CAST(conv(left(sha2({}, 256), 15), 16, 10) AS DECIMAL(20))", toPosition: "CAST({} AS BIGINT)", divide: "div",
	concatenate: joinWithBars, text: "CAST({} AS STRING)", native: sparkJSON,
	float:      fillTemplate(sparkTrimFraction, "CAST(CAST({} AS DOUBLE) AS STRING)"),
	anyDecimal: fillTemplate(sparkTrimFraction, "CAST({} AS STRING)"), trimFraction: sparkTrimFraction, binary: "lower(hex({}))",
	localTime: "CAST({} AS STRING) || if(typeof({}) = 'date', ' 00:00:00', '')", instant: "CAST(unix_micros({}) AS STRING)",
}
