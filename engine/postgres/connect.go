package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// target is a connection string in the form that pgconn.Connect2 accepts, and the options that implement the rest of it.
type target struct {
	address, password string
	options           pgconn.ConnectOptions2
}

// defaultConnectTimeout is the default of connect_timeout, in seconds.
const defaultConnectTimeout = "30"

var (
	// clientParameters are libpq's parameters that pgconn.ParseConfig takes for server settings, and that pgconn.Connect2
	// implements or rejects by name.
	clientParameters = strings.Fields(`hostaddr keepalives ssl_min_protocol_version ssl_max_protocol_version load_balance_hosts
		application_name fallback_application_name timezone gssdelegation requirepeer sslcrl sslcrldir sslkeylogfile replication
		scram_client_key scram_server_key oauth_issuer oauth_client_id oauth_client_secret oauth_scope oauth_ca_file`)
	// ignoredParameters affect neither the security of the connection nor any result.
	ignoredParameters = strings.Fields(`sslcompression gsslib tcp_user_timeout client_encoding`)
)

// parseTarget parses a URL with libpq's parameters. Any other parameter is a server setting.
func parseTarget(address string) (*target, error) {
	config, err := pgconn.ParseConfig(address)
	if err != nil { // its message contains the URL
		return nil, errors.New("the engine's URL or its parameters are malformed; " +
			"special characters in a password need percent-encoding, or PGPASSWORD")
	}
	t := &target{address: address, password: config.Password}
	if !strings.Contains(address, "://") {
		return t, nil
	}
	base, query, _ := strings.Cut(address, "?")
	var parameters []string
	addParameter := func(name, text string) {
		parameters = append(parameters, name+"="+strings.ReplaceAll(url.QueryEscape(text), "+", "%20"))
	}
	for parameter := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(parameter, "=")
		if _, isUnparsed := config.RuntimeParams[name]; !isUnparsed && name != "" {
			parameters = append(parameters, parameter)
		}
	}
	serverOptions, gssMode, keepAlive := config.RuntimeParams["options"], os.Getenv("PGGSSENCMODE"), net.KeepAliveConfig{}
	for _, name := range slices.Sorted(maps.Keys(config.RuntimeParams)) {
		switch text := config.RuntimeParams[name]; {
		case name == "options", slices.Contains(ignoredParameters, name):
		case name == "gssencmode":
			gssMode = text
		case strings.HasPrefix(name, "keepalives_"):
			if err := setKeepAlive(&keepAlive, name, text); err != nil {
				return nil, err
			}
		case slices.Contains(clientParameters, strings.ToLower(name)):
			addParameter(strings.ToLower(name), text)
		default:
			serverOptions += " -c " + strings.NewReplacer(`\`, `\\`, " ", `\ `).Replace(name+"="+text)
		}
	}
	if serverOptions != "" {
		addParameter("options", strings.TrimSpace(serverOptions))
	}
	if gssMode == "" || gssMode == "prefer" { // libpq too falls back if it lacks GSSAPI
		gssMode = "disable"
	}
	addParameter("gssencmode", gssMode)
	addParameter("client_encoding", "UTF8")
	if config.ConnectTimeout == 0 {
		parameters = slices.DeleteFunc(parameters, func(parameter string) bool { return strings.HasPrefix(parameter, "connect_timeout=") })
		addParameter("connect_timeout", defaultConnectTimeout)
	}
	if keepAlive.Enable && config.RuntimeParams["keepalives"] != "0" {
		t.options.DialFunc = (&net.Dialer{KeepAliveConfig: keepAlive}).DialContext
	}
	t.address = base + "?" + strings.Join(parameters, "&")
	return t, nil
}

// setKeepAlive applies the libpq parameter name, with the value text, to config.
func setKeepAlive(config *net.KeepAliveConfig, name, text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return fmt.Errorf("URL parameter %s must be a non-negative integer", name)
	}
	config.Enable = true
	switch name {
	case "keepalives_idle":
		config.Idle = time.Duration(n) * time.Second
	case "keepalives_interval":
		config.Interval = time.Duration(n) * time.Second
	case "keepalives_count":
		config.Count = n
	default:
		return fmt.Errorf("unknown URL parameter %s", name)
	}
	return nil
}

// outputSettings affect only the format of values. They are not startup parameters, since PgBouncer rejects most of those.
var outputSettings = []string{
	"client_encoding = 'UTF8'", "DateStyle = ISO", "IntervalStyle = postgres", "extra_float_digits = 1", "bytea_output = hex",
}

// initSession detects a connection pooler, and applies outputSettings.
func (c *conn) initSession(ctx context.Context) error {
	result := c.pg.ExecParams(ctx, "SELECT pg_backend_pid()", nil, nil, nil, nil).Read()
	if c.pg.IsClosed() {
		return result.Err
	}
	// A pooler gives its client a cancellation key of its own. A compatible engine may lack the function.
	if len(result.Rows) == 1 && string(result.Rows[0][0]) != strconv.FormatUint(uint64(c.pg.PID()), 10) {
		c.pooled = &pooledSession{assignments: slices.Clone(outputSettings)}
		return nil
	}
	return c.pg.Exec(ctx, "SET "+strings.Join(outputSettings, "; SET ")).Close()
}
