package lua54

import (
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

func (r *rewriter) expressions(list []ast.Expr) (out []ast.Expr) {
	for _, e := range list {
		out = append(out, r.expression(e))
	}
	return out
}

// single rewrites an expression of which only the first value counts.
func (r *rewriter) single(e ast.Expr) ast.Expr {
	e = r.expression(e)
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
	return e
}

func (r *rewriter) expression(e ast.Expr) ast.Expr {
	defer r.enter(e)()
	switch e := e.(type) {
	case *ast.IdentExpr:
		return r.reference(e.Value)
	case *ast.Comma3Expr:
		return at(r, &ast.Comma3Expr{AdjustRet: e.AdjustRet})
	case *ast.FunctionExpr:
		return r.closure(e)
	case *ast.TableExpr:
		return r.table(e)
	case *ast.FuncCallExpr:
		return r.call(e)
	case *ast.AttrGetExpr:
		return r.binary(e.Object, e.Key, r.field)
	case *ast.LogicalOpExpr:
		return at(r, &ast.LogicalOpExpr{Operator: e.Operator, Lhs: r.single(e.Lhs), Rhs: r.single(e.Rhs)})
	case *ast.RelationalOpExpr:
		return r.binary(e.Lhs, e.Rhs, func(a, b ast.Expr) ast.Expr { return r.comparison(e.Operator, a, b) })
	case *ast.ArithmeticOpExpr:
		return r.binary(e.Lhs, e.Rhs, func(a, b ast.Expr) ast.Expr { return r.arithmetic(e.Operator, a, b) })
	case *ast.StringConcatOpExpr:
		return r.concatenation(e)
	case *ast.UnaryMinusOpExpr:
		return r.negation(r.single(e.Expr))
	case *ast.UnaryNotOpExpr:
		return at(r, &ast.UnaryNotOpExpr{Expr: r.single(e.Expr)})
	case *ast.UnaryLenOpExpr:
		return at(r, &ast.UnaryLenOpExpr{Expr: r.single(e.Expr)})
	}
	return e // a literal
}

func isLiteral(e ast.Expr) bool {
	_, ok := e.(ast.ConstExpr)
	return ok
}

func (r *rewriter) call(e *ast.FuncCallExpr) ast.Expr {
	r.calls++
	result := at(r, &ast.FuncCallExpr{Method: e.Method, AdjustRet: e.AdjustRet})
	if e.Func != nil {
		result.Func = r.single(e.Func)
	} else {
		result.Receiver = r.single(e.Receiver)
	}
	result.Args = r.expressions(e.Args)
	return result
}

// binary rewrites two operands and combines them. If the left one is a variable of the running function, Lua reads
// it after it has evaluated the right one, so a call there may change it.
func (r *rewriter) binary(left, right ast.Expr, combine func(a, b ast.Expr) ast.Expr) ast.Expr {
	v, a := r.variableOf(left), r.single(left)
	calls := r.calls
	b := r.single(right)
	if v == nil || !v.boxed() || v.owner != r.function || r.calls == calls {
		return combine(a, b)
	}
	return r.apply([]string{v.name, "(right)"}, []ast.Expr{r.name(v.name), b}, combine(a, r.name("(right)")))
}

func (r *rewriter) field(object, key ast.Expr) ast.Expr {
	if name, ok := key.(*ast.StringExpr); ok && name.Value == "" {
		key = r.opaque(key) // gopher-lua panics over the traceback of a function with an empty name
	}
	return r.index(object, key)
}

// comparison calls an intrinsic wherever a metamethod may be needed. Lua 5.1 uses one only if both operands have it.
func (r *rewriter) comparison(operator string, a, b ast.Expr) ast.Expr {
	if (operator == "==" || operator == "~=") && (isLiteral(a) || isLiteral(b)) {
		return at(r, &ast.RelationalOpExpr{Operator: operator, Lhs: a, Rhs: b})
	}
	return r.intrinsic("("+operator+")", a, b)
}

// arithmetic keeps the compiler from folding constants. If that gave -0, it would replace every 0 in the function.
func (r *rewriter) arithmetic(operator string, a, b ast.Expr) ast.Expr {
	if isLiteral(a) && isLiteral(b) {
		a = r.opaque(a)
	}
	return at(r, &ast.ArithmeticOpExpr{Operator: operator, Lhs: a, Rhs: b})
}

// negation folds a literal, but for a float zero: see [rewriter.arithmetic].
func (r *rewriter) negation(e ast.Expr) ast.Expr {
	literal, ok := e.(*ast.NumberExpr)
	switch {
	case !ok:
		return at(r, &ast.UnaryMinusOpExpr{Expr: e})
	case literal.Value == floatZero:
		return at(r, &ast.UnaryMinusOpExpr{Expr: r.opaque(e)})
	}
	return r.number(strings.TrimPrefix("-"+literal.Value, "--"))
}

// concatenation makes one call of a chain a .. b .. c. gopher-lua's own operator formats numbers as Go does.
func (r *rewriter) concatenation(e *ast.StringConcatOpExpr) ast.Expr {
	operands := []ast.Expr{r.single(e.Lhs)}
	for {
		next, ok := e.Rhs.(*ast.StringConcatOpExpr)
		if !ok {
			return r.intrinsic("(..)", append(operands, r.single(e.Rhs))...)
		}
		e, operands = next, append(operands, r.single(next.Lhs))
	}
}

// table rewrites a constructor. gopher-lua stores list items in batches, and misplaces them when other fields
// follow a full batch, or after 511 batches. So the items of a long list get explicit keys.
func (r *rewriter) table(e *ast.TableExpr) ast.Expr {
	result, items := at(r, &ast.TableExpr{}), 0
	for i, field := range e.Fields {
		switch {
		case field.Key != nil:
			result.Fields = append(result.Fields, &ast.Field{Key: r.single(field.Key), Value: r.single(field.Value)})
		case len(e.Fields) < glua.FieldsPerFlush:
			result.Fields = append(result.Fields, &ast.Field{Value: r.expression(field.Value)})
		case i == len(e.Fields)-1: // it may have any number of values
			return r.intrinsic("(append)", result, r.number(strconv.Itoa(items)), r.expression(field.Value))
		default:
			items++
			// A sum needs few distinct constants, which the compiler looks up one by one.
			key := r.arithmetic("+", r.number(strconv.Itoa(items-items%256)), r.number(strconv.Itoa(items%256)))
			result.Fields = append(result.Fields, &ast.Field{Key: key, Value: r.single(field.Value)})
		}
	}
	return result
}
