package sqlengine

// duckdbTrimFraction also restores the zero that DuckDB omits before the point of a DECIMAL that has no integer digits.
const duckdbTrimFraction = `regexp_replace(regexp_replace({}, '^(-?)\.', '\10.'), '\.0+$|(\.\d*[1-9])0+$', '\1')`

var duckdbHashing = hashing{
	hash: "CAST('0x' || left(sha256({}), 15) AS BIGINT)", toPosition: "{}", divide: "//", concatenate: joinWithBars,
	text: "CAST({} AS VARCHAR)", native: "CAST(to_json({}) AS VARCHAR)",
	float:      fillTemplate(duckdbTrimFraction, "CAST(CAST({} AS DOUBLE) AS VARCHAR)"),
	anyDecimal: fillTemplate(duckdbTrimFraction, "CAST({} AS VARCHAR)"), trimFraction: duckdbTrimFraction, binary: "lower(hex({}))",
	// A cast to TIMESTAMP would cut nanoseconds.
	localTime: "CASE WHEN typeof({}) = 'TIMESTAMP_NS' THEN CAST({} AS VARCHAR) ELSE CAST(CAST({} AS TIMESTAMP) AS VARCHAR) END",
	instant:   "CAST(epoch_us({}) AS VARCHAR)",
}
