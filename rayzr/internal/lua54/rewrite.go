package lua54

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// maxNesting bounds the depth of a syntax tree, and so the Go stack that rewriting and compiling need.
const maxNesting = 5000

// A variable is a local variable or a parameter.
type variable struct {
	name     string
	owner    *function
	assigned bool // after its declaration
	captured bool // by a function inside its owner
}

// boxed reports whether the variable's value is kept in a table of one element.
//
// gopher-lua cuts the link between a closure and a variable too early (at any error or goto), or too late (at a
// break in a nested block). So closures here capture copies, and what they must share is in a box.
func (v *variable) boxed() bool { return v.assigned && v.captured }

// A function is one whose body is being rewritten.
type function struct {
	parent   *function
	captures []*variable // those of the parent that it uses
}

// A rewriter copies a syntax tree into forms that gopher-lua compiles and runs as Lua 5.4 would run the original.
// The names that it introduces are in parentheses, so no script can spell them.
type rewriter struct {
	firstPass bool        // the pass that only finds out which variables need a box
	variables []*variable // all, in the order of declaration
	declared  int         // how many of them this pass has reached
	scope     []*variable // the visible ones, innermost last
	function  *function
	line      int // given to new nodes
	depth     int
	calls     int // how many function calls have been rewritten
}

// rewrite returns a chunk as a function expression. It panics with a [syntaxError].
func rewrite(chunk []ast.Stmt) ast.Expr {
	main := &ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: chunk}
	first := &rewriter{firstPass: true}
	first.closure(main)
	second := &rewriter{variables: first.variables}
	return second.closure(main)
}

// enter moves to a node of the original tree. The result moves back.
func (r *rewriter) enter(node ast.PositionHolder) (leave func()) {
	line := r.line
	r.line = node.Line()
	if r.depth++; r.depth > maxNesting {
		panic(syntaxError{r.line, "chunk has too many syntax levels"})
	}
	return func() { r.line, r.depth = line, r.depth-1 }
}

// at gives a new node the current line.
func at[Node ast.PositionHolder](r *rewriter, node Node) Node {
	node.SetLine(r.line)
	return node
}

// localName returns the name that a variable is compiled under.
// gopher-lua hides any outer "arg" behind a variable of its own in each vararg function.
func localName(name string) string {
	if name == "arg" {
		return "(arg)"
	}
	return name
}

// declare brings variables into scope. It returns their compiled names, and the statements that box their values.
func (r *rewriter) declare(names ...string) (compiled []string, boxing []ast.Stmt) {
	for _, name := range names {
		if r.declared == len(r.variables) {
			r.variables = append(r.variables, &variable{name: localName(name)})
		}
		v := r.variables[r.declared]
		r.declared++
		v.owner = r.function
		r.scope = append(r.scope, v)
		compiled = append(compiled, v.name)
		if v.boxed() {
			box := at(r, &ast.TableExpr{Fields: []*ast.Field{{Value: r.name(v.name)}}})
			boxing = append(boxing, r.set(r.name(v.name), box))
		}
	}
	return compiled, boxing
}

// resolve returns the variable that a name stands for, or nil for a global.
func (r *rewriter) resolve(name string) *variable {
	for _, v := range slices.Backward(r.scope) {
		if v.name != localName(name) {
			continue
		}
		for f := r.function; f != v.owner; f = f.parent {
			v.captured = true
			if f.parent == v.owner && !slices.Contains(f.captures, v) {
				f.captures = append(f.captures, v)
			}
		}
		return v
	}
	return nil
}

// variableOf returns the variable that e is, or nil if it is any other expression.
func (r *rewriter) variableOf(e ast.Expr) *variable {
	if name, ok := e.(*ast.IdentExpr); ok {
		return r.resolve(name.Value)
	}
	return nil
}

// reference returns the expression that reads or writes a name.
func (r *rewriter) reference(name string) ast.Expr {
	switch v := r.resolve(name); {
	case v != nil && v.boxed():
		return r.index(r.name(v.name), r.number("1"))
	case v != nil:
		return r.name(v.name)
	case name == "_ENV":
		return r.intrinsic("(environment)")
	case name == "arg" || r.resolve("_ENV") != nil:
		return r.index(r.reference("_ENV"), r.text(name))
	}
	return r.name(name)
}

// closure rewrites a function. If it uses variables a and b of the enclosing function, the result is
//
//	(function(a, b) return function(...) ... end end)(a, b)
func (r *rewriter) closure(e *ast.FunctionExpr) ast.Expr {
	f, outerScope, outerCalls := &function{parent: r.function}, r.scope, r.calls
	r.function = f
	names, body := r.declare(e.ParList.Names...)
	result := at(r, &ast.FunctionExpr{
		ParList: &ast.ParList{Names: names, HasVargs: e.ParList.HasVargs},
		Stmts:   append(body, r.statements(e.Stmts)...),
	})
	result.SetLastLine(e.LastLine())
	r.function, r.scope, r.calls = f.parent, outerScope, outerCalls
	if len(f.captures) == 0 {
		return result
	}
	var captured []string
	for _, v := range f.captures {
		captured = append(captured, v.name)
	}
	return r.apply(captured, r.names(captured), result)
}

// The remaining methods build nodes from parts that are already rewritten.

func (r *rewriter) name(name string) ast.Expr   { return at(r, &ast.IdentExpr{Value: name}) }
func (r *rewriter) text(text string) ast.Expr   { return at(r, &ast.StringExpr{Value: text}) }
func (r *rewriter) number(text string) ast.Expr { return at(r, &ast.NumberExpr{Value: text}) }

func (r *rewriter) names(names []string) (list []ast.Expr) {
	for _, name := range names {
		list = append(list, r.name(name))
	}
	return list
}

func (r *rewriter) index(object, key ast.Expr) ast.Expr {
	return at(r, &ast.AttrGetExpr{Object: object, Key: key})
}

// intrinsic calls one of the [intrinsics] for a single result.
func (r *rewriter) intrinsic(name string, args ...ast.Expr) *ast.FuncCallExpr {
	return at(r, &ast.FuncCallExpr{Func: r.name(name), Args: args, AdjustRet: true})
}

// apply builds (function(parameters) return result end)(args).
func (r *rewriter) apply(parameters []string, args []ast.Expr, result ast.Expr) ast.Expr {
	f := at(r, &ast.FunctionExpr{
		ParList: &ast.ParList{Names: parameters},
		Stmts:   []ast.Stmt{at(r, &ast.ReturnStmt{Exprs: []ast.Expr{result}})},
	})
	return at(r, &ast.FuncCallExpr{Func: f, Args: args, AdjustRet: true})
}

// opaque builds (constant or constant), which has the same value but is no constant to the compiler.
func (r *rewriter) opaque(constant ast.Expr) ast.Expr {
	return at(r, &ast.LogicalOpExpr{Operator: "or", Lhs: constant, Rhs: constant})
}

func (r *rewriter) set(target, value ast.Expr) ast.Stmt {
	return at(r, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{value}})
}

func (r *rewriter) local(names []string, values ...ast.Expr) ast.Stmt {
	if len(values) == 1 {
		// gopher-lua takes "local f = function" for "local function f", unless a second value follows.
		if _, ok := values[0].(*ast.FunctionExpr); ok {
			values = append(values, at(r, &ast.NilExpr{}))
		}
	}
	return at(r, &ast.LocalAssignStmt{Names: names, Exprs: values})
}

func (r *rewriter) do(body ...ast.Stmt) ast.Stmt { return at(r, &ast.DoBlockStmt{Stmts: body}) }
