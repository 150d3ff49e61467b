package postgres

import "strings"

// list makes one parameter of many keys, versions or numbers. Drivers differ
// in how they take arrays, but all take text, and none of these holds a newline.
func list(items []string) string {
	return strings.Join(items, "\n")
}

// In these statements %[1]s is the table.
const (
	// The large tuple target keeps a typical record in its row, uncompressed.
	createSQL = `
		CREATE TABLE IF NOT EXISTS %[1]s (
			key     text COLLATE "C" PRIMARY KEY,
			version text  NOT NULL,
			value   bytea NOT NULL
		) WITH (toast_tuple_target = 8160)`

	scanSQL  = `SELECT key, version, value FROM %[1]s`
	probeSQL = scanSQL + ` WHERE key = '' AND version = '' AND value = ''::bytea`
	getSQL   = scanSQL + ` WHERE key = ANY (string_to_array($1, chr(10)))`
)

// The statements that write take the same parameters and return the keys for
// which they succeeded. Each locks its rows in key order and is a transaction
// of its own, so that two batches cannot deadlock.
const (
	withChanges = `
		WITH change AS (
			SELECT key, expect, $5::text AS version, substring($6::bytea FROM start FOR size) AS value
			FROM unnest(
				string_to_array($1, chr(10)),
				string_to_array($2, chr(10)),
				string_to_array($3, chr(10))::int[],
				string_to_array($4, chr(10))::int[]
			) AS listed (key, expect, start, size)
		)`

	withLocked = withChanges + `, locked AS (
			SELECT change.* FROM change JOIN %[1]s AS stored USING (key)
			WHERE stored.version = change.expect
			ORDER BY stored.key FOR UPDATE OF stored
		)`

	insertSQL = withChanges + `
		INSERT INTO %[1]s (key, version, value)
		SELECT key, version, value FROM change ORDER BY key COLLATE "C"
		ON CONFLICT (key) DO NOTHING RETURNING key`

	updateSQL = withLocked + `
		UPDATE %[1]s AS stored SET version = locked.version, value = locked.value
		FROM locked WHERE stored.key = locked.key RETURNING stored.key`

	deleteSQL = withLocked + `
		DELETE FROM %[1]s AS stored USING locked WHERE stored.key = locked.key RETURNING stored.key`

	absentSQL = withChanges + `
		SELECT key FROM change WHERE NOT EXISTS (SELECT FROM %[1]s AS stored WHERE stored.key = change.key)`
)
