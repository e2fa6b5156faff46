package lua54

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/yuin/gopher-lua/ast"
)

// block rewrites statements in a scope of their own.
func (r *rewriter) block(list []ast.Stmt) []ast.Stmt {
	defer r.restoreScope(r.scope)
	return r.statements(list)
}

func (r *rewriter) restoreScope(scope []*variable) { r.scope = scope }

func (r *rewriter) statements(list []ast.Stmt) (out []ast.Stmt) {
	afterLabel := false
	for _, s := range list {
		_, isLabel := s.(*ast.LabelStmt)
		if afterLabel && !isLabel {
			out = append(out, r.jumpTarget())
		}
		out, afterLabel = append(out, r.statement(s)...), isLabel
	}
	return out
}

// jumpTarget returns a statement that does nothing. One stands wherever a backward jump can land, because
// gopher-lua sends such a jump astray if it lands on another jump.
func (r *rewriter) jumpTarget() ast.Stmt { return r.do(r.local([]string{"(unused)"})) }

func (r *rewriter) statement(s ast.Stmt) []ast.Stmt {
	defer r.enter(s)()
	switch s := s.(type) {
	case *ast.LocalAssignStmt:
		return r.declaration(s)
	case *ast.AssignStmt:
		return []ast.Stmt{r.assignment(s.Lhs, s.Rhs)}
	case *ast.FuncDefStmt:
		return []ast.Stmt{r.definition(s)}
	case *ast.FuncCallStmt:
		return []ast.Stmt{at(r, &ast.FuncCallStmt{Expr: r.expression(s.Expr)})}
	case *ast.ReturnStmt:
		return []ast.Stmt{at(r, &ast.ReturnStmt{Exprs: r.expressions(s.Exprs)})}
	case *ast.DoBlockStmt:
		return []ast.Stmt{r.do(r.block(s.Stmts)...)}
	case *ast.IfStmt:
		condition := r.expression(s.Condition)
		return []ast.Stmt{at(r, &ast.IfStmt{Condition: condition, Then: r.block(s.Then), Else: r.block(s.Else)})}
	case *ast.WhileStmt:
		return []ast.Stmt{r.while(s)}
	case *ast.RepeatStmt:
		defer r.restoreScope(r.scope) // the condition sees the variables of the body
		body := append([]ast.Stmt{r.jumpTarget()}, r.statements(s.Stmts)...)
		return []ast.Stmt{at(r, &ast.RepeatStmt{Stmts: body, Condition: r.expression(s.Condition)})}
	case *ast.NumberForStmt:
		return []ast.Stmt{r.numericFor(s)}
	case *ast.GenericForStmt:
		return []ast.Stmt{r.genericFor(s.Names, r.intrinsic("(iterator)", r.expressions(s.Exprs)...), s.Stmts)}
	}
	return []ast.Stmt{s} // break, goto or a label
}

func (r *rewriter) declaration(s *ast.LocalAssignStmt) []ast.Stmt {
	if s.LastLine() == 0 { // the parser sets it only for "local function"
		values := r.expressions(s.Exprs)
		names, boxing := r.declare(s.Names...)
		return append([]ast.Stmt{r.local(names, values...)}, boxing...)
	}
	names, boxing := r.declare(s.Names...)
	v, value := r.resolve(s.Names[0]), r.expression(s.Exprs[0])
	if r.firstPass && v.captured {
		v.assigned = true // it uses itself, so it is captured before it has its value
	}
	if len(boxing) == 0 {
		return []ast.Stmt{r.local(names, value)}
	}
	return []ast.Stmt{r.local(names), boxing[0], r.set(r.reference(s.Names[0]), value)}
}

// definition rewrites "function a.b:c() end" as an assignment.
func (r *rewriter) definition(s *ast.FuncDefStmt) ast.Stmt {
	target, f := s.Name.Func, *s.Func
	if target == nil {
		target = r.index(s.Name.Receiver, r.text(s.Name.Method))
		f.ParList = &ast.ParList{Names: append([]string{"self"}, f.ParList.Names...), HasVargs: f.ParList.HasVargs}
	}
	return r.assignment([]ast.Expr{target}, []ast.Expr{&f})
}

// assignment evaluates everything into temporaries first, and then assigns from right to left, as Lua does.
// gopher-lua writes to a local variable while later expressions, or the rest of the same one, still need it.
func (r *rewriter) assignment(targets, values []ast.Expr) ast.Stmt {
	var body, stores []ast.Stmt
	// operand evaluates the table or key of a target. Lua reads a variable of the running function, or a table
	// that is indexed by name, only when it stores, unless the statement assigns to that variable too.
	operand := func(e ast.Expr, byName bool) ast.Expr {
		v := r.variableOf(e)
		isV := func(target ast.Expr) bool { return r.variableOf(target) == v }
		if isLiteral(e) || v != nil && (v.owner == r.function || byName) && !slices.ContainsFunc(targets, isV) {
			return r.expression(e)
		}
		name := fmt.Sprintf("(operand %d)", len(body))
		body = append(body, r.local([]string{name}, r.expression(e)))
		return r.name(name)
	}
	temporaries := make([]string, len(targets))
	for i, target := range targets {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			_, byName := field.Key.(*ast.StringExpr)
			object := operand(field.Object, byName)
			if isLiteral(object) {
				object = r.opaque(object)
			}
			target = r.index(object, operand(field.Key, false))
		} else {
			if v := r.variableOf(target); v != nil {
				v.assigned = true
			}
			target = r.expression(target)
		}
		if _, ok := target.(*ast.FuncCallExpr); ok {
			panic(syntaxError{r.line, unsupported("assigning to an _ENV that is not declared local")})
		}
		temporaries[i] = fmt.Sprintf("(value %d)", i)
		stores = append(stores, r.set(target, r.name(temporaries[i])))
	}
	slices.Reverse(stores)
	body = append(body, r.local(temporaries, r.expressions(values)...))
	return r.do(append(body, stores...)...)
}

// while moves the condition into the loop, behind a [rewriter.jumpTarget].
func (r *rewriter) while(s *ast.WhileStmt) ast.Stmt {
	done := at(r, &ast.UnaryNotOpExpr{Expr: r.expression(s.Condition)})
	exit := at(r, &ast.IfStmt{Condition: done, Then: []ast.Stmt{at(r, &ast.BreakStmt{})}})
	body := append([]ast.Stmt{r.jumpTarget(), exit}, r.block(s.Stmts)...)
	return at(r, &ast.WhileStmt{Condition: at(r, &ast.TrueExpr{}), Stmts: body})
}

// numericFor leaves a loop to gopher-lua only if it starts and steps by whole literals. gopher-lua subtracts the
// step from the start and adds it again, which changes a fraction, and it accepts a step of zero.
func (r *rewriter) numericFor(s *ast.NumberForStmt) ast.Stmt {
	start, limit, step := r.single(s.Init), r.single(s.Limit), r.number("1")
	if s.Step != nil {
		step = r.single(s.Step)
	}
	if !isNonZeroInteger(start) || !isNonZeroInteger(step) {
		return r.genericFor([]string{s.Name}, r.intrinsic("(range)", start, limit, step), s.Stmts)
	}
	names, body := r.loopBody([]string{s.Name}, s.Stmts)
	return at(r, &ast.NumberForStmt{Name: names[0], Init: start, Limit: limit, Step: step, Stmts: body})
}

func isNonZeroInteger(e ast.Expr) bool {
	literal, ok := e.(*ast.NumberExpr)
	if !ok {
		return false
	}
	n, err := strconv.ParseInt(literal.Value, 10, 32)
	return err == nil && n != 0
}

// genericFor loops over the results of one call. gopher-lua miscounts the values of any other list.
func (r *rewriter) genericFor(names []string, iterator *ast.FuncCallExpr, body []ast.Stmt) ast.Stmt {
	iterator.AdjustRet = false
	names, body = r.loopBody(names, body)
	return at(r, &ast.GenericForStmt{Names: names, Exprs: []ast.Expr{iterator}, Stmts: body})
}

func (r *rewriter) loopBody(names []string, body []ast.Stmt) ([]string, []ast.Stmt) {
	defer r.restoreScope(r.scope)
	names, boxing := r.declare(names...)
	return names, slices.Concat([]ast.Stmt{r.jumpTarget()}, boxing, r.statements(body))
}
