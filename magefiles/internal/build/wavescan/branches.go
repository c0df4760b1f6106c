package wavescan

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// truth is a condition's value in a ROCm build. In this order, && is min, || is max and ! is negation.
type truth int

const (
	never truth = iota - 1
	maybe
	always
)

// branch is one open #if.
type branch struct {
	current truth // this arm is compiled
	earlier truth // one before it was
}

// branches follows the preprocessor far enough to leave out what only CUDA compiles. In doubt, code counts as compiled.
type branches []branch

var directive = regexp.MustCompile(`^\s*#\s*(if|ifdef|ifndef|elif|else|endif)\b(.*)`)

func (b *branches) follow(line string) {
	match := directive.FindStringSubmatch(line)
	if match == nil {
		return
	}
	word, condition := match[1], match[2]
	if strings.HasPrefix(word, "if") {
		*b = append(*b, branch{never, never})
	}
	if len(*b) == 0 {
		return
	}
	top := &(*b)[len(*b)-1]
	top.earlier = max(top.earlier, top.current)
	switch word {
	case "endif":
		*b = (*b)[:len(*b)-1]
	case "else":
		top.current = -top.earlier
	case "ifndef":
		top.current = -evaluate(condition)
	default:
		top.current = min(-top.earlier, evaluate(condition))
	}
}

func (b branches) compiled() bool {
	return !slices.ContainsFunc(b, func(open branch) bool { return open.current == never })
}

// evaluate borrows Go's parser, whose logical expressions are the preprocessor's.
func evaluate(condition string) truth {
	expression, err := parser.ParseExpr(strings.ReplaceAll(condition, "defined", ""))
	if err != nil {
		return maybe
	}
	return value(expression)
}

func value(expression ast.Expr) truth {
	switch e := expression.(type) {
	case *ast.Ident:
		switch e.Name {
		case "PADDLE_WITH_HIP", "__HIPCC__":
			return always
		case "PADDLE_WITH_CUDA", "__NVCC__", "__CUDACC__", "__CUDA_ARCH__", "CUDA_VERSION", "PADDLE_WITH_XPU_KP":
			return never
		}
	case *ast.ParenExpr:
		return value(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return -value(e.X)
		}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND:
			return min(value(e.X), value(e.Y))
		case token.LOR:
			return max(value(e.X), value(e.Y))
		case token.GEQ, token.GTR: // as in CUDA_VERSION >= 9000, which is false where the macro is undefined
			return min(value(e.X), maybe)
		}
	}
	return maybe
}
