// Package mysql is the engine for MySQL and MariaDB servers.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/planlab/planlab/engine/sqlengine"
	"github.com/planlab/planlab/internal/secret"
	"github.com/planlab/planlab/logical/dialect"
)

// Open connects to address, of the form mysql://user:password@host:port/database?collation=...&tls=...&socket=...
// The password defaults to $MYSQL_PWD. Over TCP, tls defaults to preferred, as in the mysql client.
func Open(ctx context.Context, address string, options sqlengine.Options) (*sqlengine.Engine, error) {
	address, err := secret.NormalizeURL(address)
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the engine's URL is malformed; special characters in a password need percent-encoding, or MYSQL_PWD")
	}
	config := driver.NewConfig()
	password, hasPassword := u.User.Password()
	if !hasPassword {
		password = os.Getenv("MYSQL_PWD")
	}
	config.User, config.Passwd, config.DBName = u.User.Username(), password, strings.TrimPrefix(u.Path, "/")
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "127.0.0.1"), cmp.Or(u.Port(), "3306"))
	config.Timeout, config.Logger, config.TLSConfig = 30*time.Second, &driver.NopLogger{}, u.Query().Get("tls")
	if socket := u.Query().Get("socket"); socket != "" {
		config.Net, config.Addr = "unix", socket
	} else if config.TLSConfig == "" {
		config.TLSConfig = "preferred"
	}
	for key := range u.Query() {
		if key != "collation" && key != "tls" && key != "socket" {
			return nil, errors.New("a mysql:// URL supports only the parameters collation, tls and socket")
		}
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	options.Secrets = append(options.Secrets, password)
	return sqlengine.New(ctx, dialect.MySQL, func(ctx context.Context) (sqlengine.Conn, error) {
		c := &conn{db: sql.OpenDB(connector)}
		if err := c.initSession(ctx, u.Query().Get("collation")); err != nil {
			return nil, errors.Join(err, c.db.Close())
		}
		return c, nil
	}, options)
}

type conn struct {
	sqlengine.DBConn
	db *sql.DB
}

// initSession connects and sets collation. If that is empty, it uses the database's collation if that is a utf8mb4 one.
func (c *conn) initSession(ctx context.Context, collation string) (err error) {
	if c.Conn, err = c.db.Conn(ctx); err != nil {
		return err
	}
	if collation == "" {
		if err := c.QueryRowContext(ctx, "SELECT @@collation_database").Scan(&collation); err != nil {
			return err
		}
		if !strings.HasPrefix(collation, "utf8mb4_") {
			collation = "utf8mb4_general_ci"
		}
	}
	quote := dialect.Of(dialect.MySQL).QuoteText
	charset, _, _ := strings.Cut(collation, "_")
	// By default group_concat results and sort keys are silently truncated to 1,024 bytes. Longer keys need a larger sort buffer.
	return c.Exec(ctx, "SET NAMES "+quote(charset)+" COLLATE "+quote(collation)+
		", group_concat_max_len = 1073741824, max_sort_length = 65536, "+
		"sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, 16777216) AS UNSIGNED)")
}

func (c *conn) Close() error { return errors.Join(c.DBConn.Close(), c.db.Close()) }
