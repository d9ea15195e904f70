package secret

import (
	"slices"
	"testing"
)

func TestRedact(t *testing.T) {
	for text, expected := range map[string]string{
		"open postgres://me:p@ss/w:rd@db/shop: no file": "open postgres://me:***@db/shop: no file",
		"sc://host/;use_ssl=true;token=a=b;user_id=me":  "sc://host/;use_ssl=true;token=***;user_id=me",
		"postgres://db/shop?sslpassword=x&user=me":      "postgres://db/shop?sslpassword=***&user=me",
		"postgres://me@db:5432/shop":                    "postgres://me@db:5432/shop",
		"WHERE password='x'":                            "WHERE password='x'",
	} {
		if actual := Redact(text); actual != expected {
			t.Errorf("Redact(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestExtract(t *testing.T) {
	actual := Extract(`PGPASSWORD='a b' driver --url mysql://me:c@d@db/shop --password=e`)
	if expected := []string{"c@d", "a b", "e"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestIsConnectionString(t *testing.T) {
	for argument, expected := range map[string]bool{
		"postgres://me:a b'c@db/shop":               true,
		"POSTGRESQL://db":                           true,
		"mysql+pymysql://me:x@db":                   true,
		"jdbc:mysql://db?password=x":                true,
		"-engine=sc://host/;token=x":                true,
		"orders=s3://key:x/y@bucket/orders":         true,
		"me:x@tcp(db:3306)/shop":                    true,
		"host=db user=me password=x":                true,
		"Server=db;Pwd=x":                           true,
		"SELECT 'postgres://me:x@db'":               false,
		"SELECT * FROM t WHERE a=1 AND password=''": false,
		"user=users.csv":                            false,
		"misc/a:b.sql":                              false,
	} {
		if IsConnectionString(argument) != expected {
			t.Errorf("IsConnectionString(%q) is not %t", argument, expected)
		}
	}
}

func TestNormalizeURL(t *testing.T) {
	for address, expected := range map[string]string{
		"postgres://me:a@b@db/shop":       "postgres://me:a%40b@db/shop",
		"postgres://db/shop?user=me@corp": "postgres://db/shop?user=me@corp",
		"host=db user=me":                 "host=db user=me",
		"postgres://me:12/ab@db/shop":     "",
		"mysql://me:12?ab@db/shop":        "",
		"mysql://me:12#ab@db/shop":        "",
	} {
		if actual, err := NormalizeURL(address); actual != expected || (err != nil) != (expected == "") {
			t.Errorf("NormalizeURL(%q) = %q, %v; expected %q", address, actual, err, expected)
		}
	}
}
