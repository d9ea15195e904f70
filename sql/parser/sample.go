package parser

import (
	"github.com/planlab/planlab/sql/ast"
)

// parseTable parses one table of a FROM clause, with its optional TABLESAMPLE clause before or after the alias.
func (p *parser) parseTable() ast.TableExpr {
	table := p.parseUnsampledTable()
	pos := p.pos()
	if !p.TableSamples || !p.accept("TABLESAMPLE") {
		return table
	}
	sample := p.parseSample(pos, table)
	if alias := p.parseTableAlias(); alias.Name != "" {
		return &ast.NestedTable{Pos: pos, Inner: sample, Alias: alias}
	}
	return sample
}

// parseSample parses the method and size of a sample of input. The seed is dropped, since each engine has its own generator.
func (p *parser) parseSample(pos ast.Pos, input ast.TableExpr) *ast.Sample {
	sample, method := &ast.Sample{Pos: pos, Input: input}, ""
	if p.peek(0).isName() {
		method = p.consume().key
	}
	isParenthesized := p.accept("(")
	size, isPercent := p.parseSampleSize(method)
	if isParenthesized {
		p.expect(")")
	} else if p.accept("(") {
		method = p.consume().key
		if p.accept(",") {
			p.parseInteger()
		}
		p.expect(")")
	}
	if p.accept("REPEATABLE") {
		p.expect("(")
		p.parseExpr()
		p.expect(")")
	}
	switch {
	case isPercent && (method == "" || method == "SYSTEM" || method == "BERNOULLI" || method == "RESERVOIR"):
		sample.Percent = size
	case !isPercent && (method == "" || method == "RESERVOIR" || method == "SYSTEM_ROWS"):
		sample.RowCount = size
	default:
		fail(pos, "the sampling method %s is not supported with this size", method)
	}
	return sample
}

func (p *parser) parseSampleSize(method string) (size ast.Expr, isPercent bool) {
	if p.at("BUCKET") {
		p.failUnsupported("TABLESAMPLE with BUCKET")
	}
	if p.UsingSample {
		size = p.parsePrimary() // % is not an operator here
	} else {
		size = p.parseExpr()
	}
	if p.acceptAny("%", "PERCENT") {
		return size, true
	}
	return size, !p.accept("ROWS") && !p.UsingSample && method != "SYSTEM_ROWS"
}
