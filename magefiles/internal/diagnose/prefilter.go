package diagnose

import (
	"fmt"
	"regexp/syntax"
	"slices"
)

// prefilter says which patterns could match a line, in one pass over it. Go's regular expressions read about
// 20 MB a second each, so they run only where an Aho-Corasick automaton has found all of a pattern's fixed text.
type prefilter struct {
	class [256]uint8 // a byte's column in next; both cases of a letter share one
	width int
	// next is the automaton. A state is the offset of its row, plus endsLiteral where a literal ends.
	next     []uint32
	ending   [][]int   // by row: the literals that end there
	triggers [][]int   // by literal: the patterns whose first clause it is in
	clauses  [][][]int // by pattern: its other clauses
}

const endsLiteral = 1 << 31

func newPrefilter(patterns []pattern) (*prefilter, error) {
	f := &prefilter{clauses: make([][][]int, len(patterns))}
	var literals []string
	ids := map[string]int{}
	for p, pattern := range patterns {
		tree, err := syntax.Parse(pattern.String(), syntax.Perl)
		if err != nil {
			return nil, err
		}
		clauses := required(tree)
		if len(clauses) == 0 {
			return nil, fmt.Errorf("`%s` needs %d fixed characters in a row, or every line would have to be tried",
				pattern, minLiteral)
		}
		f.clauses[p] = make([][]int, len(clauses)-1)
		for c, clause := range clauses {
			for _, text := range clause {
				id, known := ids[text]
				if !known {
					id = len(literals)
					ids[text] = id
					literals = append(literals, text)
					f.triggers = append(f.triggers, nil)
				}
				if c == 0 {
					f.triggers[id] = append(f.triggers[id], p)
				} else {
					f.clauses[p][c-1] = append(f.clauses[p][c-1], id)
				}
			}
		}
	}
	f.assignColumns(literals)
	f.buildTrie(literals)
	f.linkFailures()
	return f, nil
}

func (f *prefilter) assignColumns(literals []string) {
	f.width = 1 // column 0 is every byte that no literal has
	for _, text := range literals {
		for _, b := range []byte(text) {
			if f.class[b] == 0 {
				f.class[b] = uint8(f.width)
				f.width++
			}
		}
	}
	copy(f.class['A':'Z'+1], f.class['a':])
}

func (f *prefilter) buildTrie(literals []string) {
	most := 1
	for _, text := range literals {
		most += len(text)
	}
	f.next, f.ending = make([]uint32, most*f.width), make([][]int, 1)
	for id, text := range literals {
		state := 0
		for _, b := range []byte(text) {
			edge := state + int(f.class[b])
			if f.next[edge] == 0 {
				f.next[edge] = uint32(len(f.ending) * f.width)
				f.ending = append(f.ending, nil)
			}
			state = int(f.next[edge])
		}
		f.ending[state/f.width] = append(f.ending[state/f.width], id)
	}
	f.next = f.next[:len(f.ending)*f.width]
}

// linkFailures fills in the missing edges, breadth first, from the state of the longest proper suffix.
func (f *prefilter) linkFailures() {
	type visit struct{ state, suffix int }
	for queue := []visit{{0, 0}}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		f.ending[v.state/f.width] = append(f.ending[v.state/f.width], f.ending[v.suffix/f.width]...)
		for column := range f.width {
			var fallback uint32
			if v.state != 0 {
				fallback = f.next[v.suffix+column]
			}
			if child := f.next[v.state+column]; child != 0 {
				queue = append(queue, visit{int(child), int(fallback)})
			} else {
				f.next[v.state+column] = fallback
			}
		}
	}
	for i, state := range f.next {
		if len(f.ending[int(state)/f.width]) > 0 {
			f.next[i] |= endsLiteral
		}
	}
}

// candidate is a pattern that may match a line, and the offset at which a literal of its first clause ends.
type candidate struct{ pattern, at int }

// candidates lists the patterns whose fixed text is all in the line, by precedence.
func (f *prefilter) candidates(text []byte) []candidate {
	var literals []int
	var found []candidate
	note := func(state uint32, at int) {
		for _, literal := range f.ending[int(state)/f.width] {
			if !slices.Contains(literals, literal) {
				literals = append(literals, literal)
				for _, pattern := range f.triggers[literal] {
					found = append(found, candidate{pattern, at})
				}
			}
		}
	}
	// The automaton reads a newline before and after the text, which stand for ^ and $.
	next, class := f.next, &f.class
	newline := uint32(class['\n'])
	state := next[newline] &^ endsLiteral
	for at, b := range text {
		state = next[state+uint32(class[b])]
		if state >= endsLiteral {
			state -= endsLiteral
			note(state, at)
		}
	}
	note(next[state+newline]&^endsLiteral, len(text))

	found = slices.DeleteFunc(found, func(c candidate) bool { return !f.satisfied(c.pattern, literals) })
	slices.SortStableFunc(found, func(a, b candidate) int { return a.pattern - b.pattern })
	return found
}

// satisfied reports whether each of a pattern's other clauses has one of these literals.
func (f *prefilter) satisfied(pattern int, literals []int) bool {
	for _, clause := range f.clauses[pattern] {
		if !slices.ContainsFunc(clause, func(literal int) bool { return slices.Contains(literals, literal) }) {
			return false
		}
	}
	return true
}
