package dialect

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// familyConstants are the names of the constants of type Family.
var familyConstants = []string{"Spark", "MySQL", "Postgres", "DuckDB", "SQLite"}

// exemptDirectories may test a dialect's identity. Of the subdirectories of engine, only the built-in engine may not.
var exemptDirectories = []string{"logical/dialect/", "engine/"}

func isExempt(file string) bool {
	return !strings.HasPrefix(file, "engine/builtin/") &&
		slices.ContainsFunc(exemptDirectories, func(directory string) bool { return strings.HasPrefix(file, directory) })
}

// matchSelector returns x and true if node is x.name for one of names.
func matchSelector(node ast.Node, names ...string) (ast.Expr, bool) {
	selector, ok := node.(*ast.SelectorExpr)
	if !ok || !slices.Contains(names, selector.Sel.Name) {
		return nil, false
	}
	return selector.X, true
}

// isPackageMember reports whether node is dialect.name for one of names.
func isPackageMember(node ast.Node, names ...string) bool {
	operand, _ := matchSelector(node, names...)
	identifier, ok := operand.(*ast.Ident)
	return ok && identifier.Name == "dialect"
}

// isDialectName reports whether e is a string literal that names a dialect.
func isDialectName(e ast.Expr) bool {
	literal, ok := e.(*ast.BasicLit)
	if !ok {
		return false
	}
	name, _ := strconv.Unquote(literal.Value)
	return slices.ContainsFunc(All(), func(d *Dialect) bool { return d.HasName(name) })
}

// isLookup reports whether e is a call of dialect.Of or dialect.Default.
func isLookup(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && isPackageMember(call.Fun, "Of", "Default")
}

// comparesIdentity reports whether comparing a with b tests which dialect a value is.
func comparesIdentity(a, b ast.Expr) bool {
	_, isName := matchSelector(a, "Name")
	return isName && isDialectName(b) || isLookup(a) || isPackageMember(a, familyConstants...)
}

// isIdentityCheck reports whether node tests which dialect a value is. Selecting one, as dialect.Of(dialect.Spark) does, is allowed.
func isIdentityCheck(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.SelectorExpr:
		_, isIdentity := matchSelector(node, "Family", "IsMariaDB")
		return isIdentity && !isPackageMember(node, "Family")
	case *ast.BinaryExpr:
		return node.Op != token.ADD && (comparesIdentity(node.X, node.Y) || comparesIdentity(node.Y, node.X))
	case *ast.CallExpr:
		_, isTest := matchSelector(node.Fun, "HasName", "IsSameDialect")
		return isTest && slices.ContainsFunc(node.Args, func(arg ast.Expr) bool { return isDialectName(arg) || isLookup(arg) })
	case *ast.SwitchStmt:
		return slices.ContainsFunc(node.Body.List, func(clause ast.Stmt) bool {
			return slices.ContainsFunc(clause.(*ast.CaseClause).List, func(e ast.Expr) bool {
				return comparesIdentity(node.Tag, e) || comparesIdentity(e, node.Tag)
			})
		})
	default:
		return false
	}
}

// findIdentityChecks returns the positions of the identity checks in the Go source of the file called name.
func findIdentityChecks(t *testing.T, name string, source []byte) (positions []token.Position) {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if isIdentityCheck(node) {
			positions = append(positions, files.Position(node.Pos()))
		}
	}
	return positions
}

func TestNoIdentityChecksOutsideDialectsAndEngines(t *testing.T) {
	module, fileCount := os.DirFS("../.."), 0
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || isExempt(name):
			return nil
		}
		fileCount++
		source, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		for _, position := range findIdentityChecks(t, name, source) {
			t.Errorf("%s: tests the dialect's identity; add a named capability to package dialect instead", position)
		}
		return nil
	})
	if err != nil || fileCount == 0 {
		t.Fatalf("checked %d files, error %v", fileCount, err)
	}
}

func TestIdentityCheckDetection(t *testing.T) {
	for statement, expected := range map[string]bool{
		`_ = names[d.Family]`:                       true,
		`_ = family == dialect.MySQL`:               true,
		`_ = "spark" != q.Dialect.Name`:             true,
		`_ = d == dialect.Of(dialect.SQLite)`:       true,
		`_ = d.HasName("postgresql")`:               true,
		`_ = d.IsSameDialect(dialect.Default())`:    true,
		`_ = d.Release.IsMariaDB()`:                 true,
		`switch d.Name { case "duckdb": }`:          true,
		`switch family { case dialect.Postgres: }`:  true,
		`_ = dialect.Of(dialect.Spark)`:             false,
		`var family dialect.Family`:                 false,
		`_ = d.HasName(name) && d.IsSameDialect(e)`: false,
		`switch { case flags.Engine == "spark": }`:  false,
	} {
		positions := findIdentityChecks(t, "example.go", []byte("package p; func f() { "+statement+" }"))
		if actual := len(positions) > 0; actual != expected {
			t.Errorf("%s: detected = %t, expected %t", statement, actual, expected)
		}
	}
}
