package rules

import "github.com/planlab/planlab/logical"

// A branch whose WHEN is FALSE or NULL is removed, and one whose WHEN is TRUE becomes the ELSE.
var simplifyCase = &Rule{
	Name: "SimplifyCase", Summary: "Removes the branches of a CASE whose conditions are constant.",
	OnExpr: On(func(e *logical.Case, _ *Env) logical.Expr {
		out := &logical.Case{Else: e.Else, DataType: e.DataType}
		for i, when := range e.When {
			if v, constant := logical.LiteralValue(when); !constant {
				out.When, out.Then = append(out.When, when), append(out.Then, e.Then[i])
			} else if v.IsTrue() {
				out.Else = e.Then[i]
				break
			}
		}
		switch len(out.When) {
		case len(e.When):
			return nil
		case 0:
			return out.Else
		default:
			return out
		}
	}),
}
