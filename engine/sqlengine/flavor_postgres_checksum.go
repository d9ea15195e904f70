package sqlengine

var postgresHashing = hashing{
	hash:       `CAST(CAST('x' || substr(encode(sha256(convert_to({}, 'UTF8')), 'hex'), 1, 15) AS bit(60)) AS bigint)`,
	toPosition: "{}", divide: "/", concatenate: joinWithBars,
	text: "CAST({} AS text)", native: "CAST({} AS text)", float: "CAST(CAST({} AS float8) AS text)",
	anyDecimal: "CAST(trim_scale({}) AS text)", trimFraction: "rtrim(rtrim({}, '0'), '.')", binary: "encode({}, 'hex')",
	localTime: "CAST(CAST({} AS timestamp) AS text)",
	instant:   "CASE WHEN isfinite({}) THEN CAST(CAST(extract(epoch FROM {}) * 1000000 AS bigint) AS text) END",
}
