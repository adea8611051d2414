package sqlstore

import "strings"

// A dialect is all that differs between the databases, but for how rows are
// written in bulk and how IDs are drawn.
type dialect struct {
	schema *strings.Replacer // fills in the migrations

	now      string // a query for the time; empty if there is no server to ask
	in       string // tests a value against a list parameter
	elements string // a list of texts as a table, with the column "value"
	contains string // tests whether a text contains another
	greatest string

	// SQLite has one writer at a time, so these are empty for it.
	lockCatalog                    string
	forUpdate, skipLocked, holdRow string

	prepares bool // whether statements are worth keeping, as the driver does not
}

var sqlite = &dialect{
	schema: strings.NewReplacer(
		"{id}", "INTEGER PRIMARY KEY", "{key}", "TEXT", "{bytes}", "BLOB", "{hot}", "",
		"{sqlite}", "", "{postgres}", "--"),
	in:       "%s IN (SELECT value FROM json_each(%s))",
	elements: "json_each(%s) AS list",
	contains: "instr(%s, %s) > 0",
	greatest: "max",
	prepares: true,
}

var postgres = &dialect{
	schema: strings.NewReplacer(
		"{id}", "BIGINT PRIMARY KEY", "{key}", `TEXT COLLATE "C"`, "{bytes}", "BYTEA",
		// Truncating takes a lock that would hold up every node.
		"{hot}", "WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false)",
		"{sqlite}", "--", "{postgres}", ""),
	now:      "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint * 1000",
	in:       "%s = ANY(%s)",
	elements: "unnest(%s::text[]) AS list(value)",
	contains: "strpos(%s, %s) > 0",
	greatest: "greatest",

	lockCatalog: "SELECT pg_advisory_xact_lock(hashtext('punctual_catalog'), hashtext(current_schema()))",
	forUpdate:   " FOR UPDATE",
	skipLocked:  " FOR UPDATE SKIP LOCKED",
	holdRow:     " FOR KEY SHARE",
}
