package xxljob

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// libpqOptions are the parameters of a URL that the driver knows. A JDBC URL has
// others too, which the server would refuse as unknown settings.
var libpqOptions = []string{"host", "port", "user", "password", "sslmode", "sslrootcert", "sslcert", "sslkey", "search_path"}

// postgresAt reads a postgres:// URL, or a JDBC URL without its "jdbc:".
func postgresAt(source string) (database, error) {
	u, err := url.Parse(source)
	if err != nil || u.Fragment != "" {
		return database{}, errSource
	}
	given, kept := u.Query(), url.Values{}
	if given.Get("ssl") == "true" {
		kept.Set("sslmode", "verify-full") // which is what ssl=true asks of JDBC
	}
	if schema := given.Get("currentSchema"); schema != "" {
		kept.Set("search_path", schema)
	}
	for _, option := range libpqOptions {
		if given.Has(option) {
			kept.Set(option, given.Get(option))
		}
	}
	u.Scheme = "postgres"
	u.RawQuery = strings.ReplaceAll(kept.Encode(), "+", "%20")
	config, err := pgx.ParseConfig(u.String())
	if err != nil || config.Database == "" {
		return database{}, errSource
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	return database{
		connector: stdlib.GetConnector(*config),
		name:      config.Database + " at " + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))),
		findTable: `SELECT quote_ident(table_schema) || '.' || quote_ident(table_name) FROM information_schema.tables
			WHERE lower(table_name) = $1 AND table_schema = ANY (current_schemas(false))
			ORDER BY array_position(current_schemas(false), table_schema::name), table_name = $1 DESC`,
	}, nil
}
