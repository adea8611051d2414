package xxljob

import (
	"cmp"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// mysqlAt reads a mysql:// URL, a JDBC URL without its "jdbc:", or the Go driver's form.
func mysqlAt(source string) (database, error) {
	config, err := mysqlConfig(source)
	if err != nil {
		return database{}, err
	}
	connector, err := mysql.NewConnector(config)
	return database{
		connector: connector,
		name:      config.DBName + " at " + config.Addr,
		findTable: "SELECT concat('`', table_name, '`') FROM information_schema.tables " +
			"WHERE lower(table_name) = ? AND table_schema = database() ORDER BY CAST(table_name AS BINARY) DESC",
	}, err
}

func mysqlConfig(source string) (*mysql.Config, error) {
	parse := mysql.ParseDSN
	if scheme, _, _ := strings.Cut(source, "://"); strings.EqualFold(scheme, "mysql") || strings.EqualFold(scheme, "mariadb") {
		parse = parseMySQLURL
	}
	config, err := parse(source)
	if err != nil || config.DBName == "" || config.Net != "tcp" && config.Net != "unix" {
		return nil, errSource
	}
	config.TLSConfig = cmp.Or(config.TLSConfig, "preferred")
	config.Timeout = cmp.Or(config.Timeout, 10*time.Second)
	config.ReadTimeout = cmp.Or(config.ReadTimeout, time.Minute)
	config.Logger = &mysql.NopLogger{} // the driver would log what its errors already say
	return config, nil
}

func parseMySQLURL(source string) (*mysql.Config, error) {
	u, err := url.Parse(source)
	if err != nil || u.Hostname() == "" {
		return nil, errSource
	}
	query := u.Query()
	password, _ := u.User.Password()
	config := mysql.NewConfig()
	config.Net = "tcp"
	config.Addr = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	config.DBName = strings.Trim(u.Path, "/")
	config.User = cmp.Or(u.User.Username(), query.Get("user"))
	config.Passwd = cmp.Or(password, query.Get("password"))
	config.TLSConfig = query.Get("tls")
	switch mode := strings.ToUpper(query.Get("sslMode")); {
	case strings.HasPrefix(mode, "VERIFY") || query.Get("verifyServerCertificate") == "true":
		config.TLSConfig = "true"
	case mode == "REQUIRED" || query.Get("requireSSL") == "true":
		config.TLSConfig = "skip-verify" // to JDBC, these ask for encryption and for no check of the certificate
	case mode == "DISABLED" || query.Get("useSSL") == "false":
		config.TLSConfig = "false"
	}
	return config, nil
}
