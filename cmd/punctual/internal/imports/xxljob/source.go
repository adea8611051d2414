package xxljob

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// errSource does not quote the source, which holds a password.
var errSource = errors.New("give the database as mysql://USER:PASSWORD@HOST:3306/xxl_job, with any of / ? # % in the password percent-encoded, or as USER:PASSWORD@tcp(HOST:3306)/xxl_job")

// parseSource reads a mysql:// URL, the JDBC URL of xxl-job's own settings, or the Go driver's form.
func parseSource(source string) (*mysql.Config, error) {
	source = strings.TrimPrefix(strings.TrimSpace(source), "jdbc:")
	parse := mysql.ParseDSN
	if scheme, _, _ := strings.Cut(source, "://"); strings.EqualFold(scheme, "mysql") || strings.EqualFold(scheme, "mariadb") {
		parse = parseURL
	}
	config, err := parse(source)
	if err != nil || config.DBName == "" || config.Net != "tcp" && config.Net != "unix" {
		return nil, errSource
	}
	config.TLSConfig = cmp.Or(config.TLSConfig, "preferred")
	config.Timeout = cmp.Or(config.Timeout, 10*time.Second)
	config.ReadTimeout = cmp.Or(config.ReadTimeout, time.Minute)
	config.Logger = &mysql.NopLogger{} // what it would log is in the error too
	return config, nil
}

func parseURL(source string) (*mysql.Config, error) {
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
		config.TLSConfig = "skip-verify" // which is what those ask of JDBC
	case mode == "DISABLED" || query.Get("useSSL") == "false":
		config.TLSConfig = "false"
	}
	return config, nil
}
