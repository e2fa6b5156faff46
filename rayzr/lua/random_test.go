package lua

import (
	"flag"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var (
	randomSeed  = flag.Uint64("lua.seed", 1, "the seed of the random programs")
	randomCount = flag.Int("lua.count", 100, "how many random programs of each kind to run")
)

// grammar lists the forms of each <part> of a program, separated by " | ". The first form of a part does not lead
// back to it. Numbers stay small and whole, and strings short, so that the lack of an integer type does not show.
var grammar = map[string]string{
	"program": `local a, b, s, x, y = 1, 2, "ab c", nil, false; g, h = 3, "G"
		local t, f = {1, 2, 3, k = 4}, function(...) return 5, ... end
		local function run(c, d, ...) <block>; <block>; <block>; <state> end
		log(run(6, 7, 8, nil)); log(a, b, s, x, y, g, h, t[1], t[2], t[3], t.k); return f(1)`,
	"state": `log(a, b, c, d, s, x, y, g, h, t[1], t[2], t[3], t.k)`,
	"block": `<statement> | <statement>; <statement> | <statement>; <statement>; <state>`,
	"statement": `<nvar>, <nvar> = <n>, <n> | <nvar> = <n> | <nvar>, <avar>, <nvar> = <n>, <any>, <n>, <any> |
		<avar>, <avar> = <any> | <avar> = <any> | <svar>, <nvar> = (<s>):sub(1, 9), <n> | log(<any>, <any>) |
		<nvar>, <avar>, <avar> = f(<any>) | local <local>, x = <n>, <any> | local x, y = <any> | do <block> end |
		local <local> = <n>; f = <function> | local f = <function> | log(f(<any>)) | log(pcall(<function>)) |
		if <any> then <block> end | if <any> then <block> elseif <any> then <block> else <block> end |
		for <local> = <digit>, 3 do <body> end | for <local> = <n> % 4, 1, -1 do <body> end |
		for <local>, x in ipairs{<n>, <any>} do <body> end | for <local> in next, {1, 2} do <body> end |
		do local i = 0; while (<any> or true) and i < 2 do i = i + 1; <body> end end |
		do local i = 0; repeat i = i + 1; local a = <n>; <body> until i > 1 or a > 50 end |
		for i = 1, 2 do do <block> end; if <any> then goto on@ end; <block>; ::on@:: end |
		do local i = 0; ::top@:: local b = <n>; <block>; i = i + 1; if i < 2 then goto top@ end end |
		pcall(function(...) <block>; error(<any>) end) | xpcall(function(...) <block>; error() end, log) |
		do local co = coroutine.wrap(function(...) <block>; pcall(coroutine.yield, <any>); <block> end)
			log(co(<any>)); <block>; co() end`,
	"body":     `<block> | <block>; if <any> then break end; <block> | do <block>; break end | break`,
	"function": `function(...) return <leaf>, ... end | function(d, ...) d = 1; <update>; return <leaf> end`,
	"update":   `a, b = b, (a + b) % 97 | c = (c + 1) % 97 | <local>, g = g, <leaf> | x, y = y, x`,
	"local":    `a | b | c | d`,
	"nvar":     `<local> | <local> | g | t.k | t[<local> % 3 + 1]`,
	"svar":     `s | h`,
	"avar":     `x | y | t.any`,
	"digit":    `0 | 1 | 2 | 3`,
	"leaf":     `<nvar> | <digit>`,
	"n": `<leaf> | <leaf> | (<n> + <n>) % 97 | (<n> * <n> - <n>) % 97 | -(<n>) % 7 | #(<s>) | (f(<any>)) |
		(<any> and <n> or <n>) | math.max(<n>, <n>) | select("#", ...) | ({<n>, <n>, k = f()})[2] |
		(<local> + f()) % 97`,
	"s": `<svar> | "a,b" | <s> .. <leaf> .. <s> | (<s>):upper() | (<s>):sub(<index>, <index>) | (<s>):rep(2, "-") |
		(<s>):reverse() | ("%3d%s"):format(<n>, <s>) | ((<s>):gsub("%a", "%0.", 2)) | tostring(not <any>)`,
	"index": `<digit> | -<digit> | 9 | -9`,
	"any": `<avar> | <local> | nil | true | false | <n> | <s> | ... | f(<any>) | not <any> | <any> and <any> |
		<any> or <any> | (<any> or <any>) | (<any> and <any>) | (<n> < <n>) | (<s> >= <s>) | (<any> == <any>) |
		(<any> ~= <any>)`,

	"search": `local s, p = "<text>", "<anchor><items><end>"; log(s:find(p, <index>)); log(s:match(p))
		for a, b in s:gmatch(p) do log(a, b) end; return s:gsub(p, "[%1]")`,
	"text":   `<byte><byte> | <byte><text> | <text><text>`,
	"byte":   `a | a | b | B | 1 | \032 | ( | ) | - | ] | \0 | \233`,
	"anchor": ` |  |  | ^`,
	"end":    ` |  |  | $`,
	"items":  `<item> | <item><items> | <item><items> | (<items>) | (<item>)<items>%1`,
	"item":   `<class> | <class>* | <class>+ | <class>- | <class>? | () | %b() | %f[%w] | %f[^a] | <byte>`,
	"class": `a | b | . | %a | %A | %d | %s | %p | %u | %W | %c | %x | %( |
		[ab] | [^a] | [a-z1] | [%d-] | []a] | [^%s(]`,

	"format":    `return ("%<flag><flag><width><precision><verb>"):format(<number>)`,
	"flag":      ` |  |  | - | + | # | 0 | \032`,
	"width":     ` | 1 | 8 | 25`,
	"precision": ` |  | . | .0 | .1 | .3 | .17`,
	"verb":      `d | i | u | o | x | X | e | E | f | g | G | s | c`,
	"number":    `0 | 1 | -7 | 255 | 100000 | 1234567 | 0.5 | -2.5 | 1 / 3 | 1e-5 | 0.00012 | 123456.5 | 1e100 | 1 / 0`,

	"sort": `math.randomseed(@); local t = {}
		for i = 1, math.random(100) do t[i] = math.random(9) * 100 + i - 1 end
		table.sort(t, function(a, b) return a - a % 100 < b - b % 100 end); return table.concat(t, " ")`,
}

var (
	formSeparator = regexp.MustCompile(` \|\s`)
	partName      = regexp.MustCompile(`<[a-z]+>`)
)

// generate returns a random instance of a part. "@" in a form becomes a random number.
func generate(random *rand.Rand, part string, depth int) string {
	forms := formSeparator.Split(grammar[part], -1)
	form := forms[0]
	if recursive := strings.Contains(grammar[part], "<"); depth > 0 || !recursive {
		form = forms[random.IntN(len(forms))]
	}
	form = strings.ReplaceAll(strings.TrimSpace(form), "@", strconv.Itoa(random.IntN(1e9)))
	return partName.ReplaceAllStringFunc(form, func(name string) string {
		return generate(random, strings.Trim(name, "<>"), depth-1)
	})
}

func TestRandomProgramsAgreeWithLua54(t *testing.T) {
	for _, kind := range []string{"program", "search", "format", "sort"} {
		t.Run(kind, func(t *testing.T) {
			random := rand.New(rand.NewPCG(*randomSeed, 0))
			chunks := make([]string, *randomCount)
			for i := range chunks {
				chunks[i] = generate(random, kind, 4+i%4)
			}
			want := interpreter(runInLua54).results(t, chunks)
			failed := 0
			for _, line := range want {
				if strings.HasSuffix(line, "error") {
					failed++
				}
			}
			t.Logf("%d of %d end in an error", failed, len(chunks))
			if failed > len(chunks)*3/4 {
				t.Error("too few run to their end to show anything")
			}
			interpreter(runHere).expect(t, chunks, want)
		})
	}
}
