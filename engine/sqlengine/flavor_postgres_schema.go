package sqlengine

// postgresSchemaQuery selects the statements that define the schema, in order.
const postgresSchemaQuery = `WITH
	schemas AS (SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^(pg_|` + ScratchPrefix + `[a-z2-7]{16}$|information_schema$)'),
	relations AS (SELECT c.oid, relkind, format('%I.%I', nspname, relname) AS name FROM pg_class c JOIN schemas s ON s.oid = relnamespace),
	types AS (SELECT t.*, format('%I.%I', nspname, typname) AS name FROM pg_type t JOIN schemas s ON s.oid = typnamespace)
SELECT statement FROM (
	SELECT 0 AS step, 0::oid AS id, 'SET search_path = ' || quote_literal(array_to_string(current_schemas(false), ',')) AS statement
	UNION ALL SELECT 1, c.oid, format('CREATE COLLATION %I (provider = %s, locale = %L, deterministic = %L)', collname,
		CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
		coalesce(to_jsonb(c) ->> 'colllocale', to_jsonb(c) ->> 'colliculocale', collcollate::text),
		coalesce(to_jsonb(c) ->> 'collisdeterministic', 'true'))
		FROM pg_collation c JOIN schemas s ON s.oid = collnamespace
	UNION ALL SELECT 2, oid, format('CREATE TYPE %s AS ENUM (%s)', name,
		(SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = types.oid))
		FROM types WHERE typtype = 'e'
	UNION ALL SELECT 3, oid, format('CREATE DOMAIN %s AS %s%s %s', name, format_type(typbasetype, typtypmod),
		CASE WHEN typnotnull THEN ' NOT NULL' END,
		(SELECT string_agg(pg_get_constraintdef(c.oid), ' ') FROM pg_constraint c WHERE contypid = types.oid AND contype = 'c'))
		FROM types WHERE typtype = 'd'
	UNION ALL SELECT 4, oid, format('CREATE TABLE %s (%s)', name, (
		SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod))
			|| coalesce((SELECT ' COLLATE ' || quote_ident(collname) FROM pg_collation WHERE oid = attcollation AND collname <> 'default'), '')
			|| coalesce((SELECT ' GENERATED ALWAYS AS (' || pg_get_expr(adbin, adrelid) || ') STORED' FROM pg_attrdef
				WHERE adrelid = attrelid AND adnum = attnum AND to_jsonb(a) ->> 'attgenerated' <> ''), '')
			|| CASE WHEN attnotnull THEN ' NOT NULL' ELSE '' END, ', ' ORDER BY attnum)
		FROM pg_attribute a WHERE attrelid = relations.oid AND attnum > 0 AND NOT attisdropped))
		FROM relations WHERE relkind IN ('r', 'p', 'f')
	UNION ALL SELECT 5, c.oid, format('ALTER TABLE %s ADD %s', name, pg_get_constraintdef(c.oid))
		FROM pg_constraint c JOIN relations r ON r.oid = conrelid WHERE contype IN ('p', 'u', 'f', 'c', 'x') AND (conparentid = 0 OR contype <> 'f')
	UNION ALL SELECT 6, indexrelid, pg_get_indexdef(indexrelid) FROM pg_index JOIN relations r ON r.oid = indrelid
		WHERE indisunique AND indisvalid AND relkind IN ('r', 'p')
		AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u'))
	UNION ALL SELECT 7, child.oid, format('ALTER TABLE %s ATTACH PARTITION %s', parent.name, child.name)
		FROM pg_inherits JOIN relations parent ON parent.oid = inhparent JOIN relations child ON child.oid = inhrelid
		WHERE parent.relkind IN ('r', 'p')
	UNION ALL SELECT 8, oid, format('CREATE VIEW %s AS %s', name, pg_get_viewdef(oid)) FROM relations WHERE relkind IN ('v', 'm')
) AS statements ORDER BY step, id`
