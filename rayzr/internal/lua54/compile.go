package lua54

import (
	"errors"
	"fmt"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// A syntaxError ends the lexer or the rewriter, which panic with it.
type syntaxError struct {
	line    int
	message string
}

// Compile returns a chunk of source text as a function. name is for messages, which begin "name:line:".
func Compile(state *glua.LState, name, source string) (*glua.LFunction, error) {
	proto, err := compileProto(name, source)
	if err != nil {
		return nil, err
	}
	// The outer function takes the intrinsics and returns the chunk, which holds them as upvalues.
	values := make([]glua.LValue, len(intrinsics))
	for i, intrinsic := range intrinsics {
		values[i] = intrinsic.function
	}
	outer := glua.P{Fn: state.NewFunctionFromProto(proto), NRet: 1, Protect: true}
	if err := state.CallByParam(outer, values...); err != nil {
		return nil, err
	}
	defer state.Pop(1)
	return state.ToFunction(-1), nil
}

func compileProto(name, source string) (proto *glua.FunctionProto, err error) {
	at := func(line int, message string) error { return fmt.Errorf("%s:%d: %s", name, line, message) }
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case syntaxError:
			err = at(failure.line, failure.message)
		default:
			panic(failure)
		}
	}()
	text := translate(source)
	chunk, err := parse.Parse(strings.NewReader(text), name)
	if failure, ok := errors.AsType[*parse.Error](err); ok {
		if failure.Pos.Line == parse.EOF {
			return nil, at(strings.Count(text, "\n")+1, "syntax error near <eof>")
		}
		return nil, at(failure.Pos.Line, fmt.Sprintf("syntax error near '%s'", failure.Token))
	} else if err != nil {
		return nil, err
	}
	names := make([]string, len(intrinsics))
	for i, intrinsic := range intrinsics {
		names[i] = intrinsic.name
	}
	proto, err = glua.Compile([]ast.Stmt{
		&ast.LocalAssignStmt{Names: names, Exprs: []ast.Expr{&ast.Comma3Expr{}}},
		&ast.ReturnStmt{Exprs: []ast.Expr{rewrite(chunk)}},
	}, name)
	if failure, ok := errors.AsType[*glua.CompileError](err); ok {
		return nil, at(failure.Line, failure.Message)
	}
	return proto, err
}
