package diagnose

import (
	"fmt"
	"regexp/syntax"
	"slices"
)

// filter says which patterns could match a line, in one pass over it. Go's regular expressions read about
// 20 MB a second each, so they run only where an Aho-Corasick automaton has found all of a pattern's fixed text.
type filter struct {
	class [256]uint8 // a byte's column in next; both cases of a letter share one
	width int
	// next is the automaton. A state is the offset of its row, plus endsLiteral where a literal ends.
	next     []uint32
	ending   [][]int   // by row: the literals that end there
	triggers [][]int   // by literal: the patterns whose first clause it is in
	clauses  [][][]int // by pattern: its other clauses
}

const endsLiteral = 1 << 31

func newFilter(patterns []pattern) (*filter, error) {
	f := &filter{clauses: make([][][]int, len(patterns))}
	var literals []string
	ids := map[string]int{}
	for p, pattern := range patterns {
		tree, err := syntax.Parse(pattern.String(), syntax.Perl)
		if err != nil {
			return nil, err
		}
		clauses := required(tree)
		if len(clauses) == 0 {
			return nil, fmt.Errorf("`%s` needs %d fixed characters in a row, or every line would have to be tried", pattern, minLiteral)
		}
		f.clauses[p] = make([][]int, len(clauses)-1)
		for c, clause := range clauses {
			for _, text := range clause {
				id, known := ids[text]
				if !known {
					id, ids[text] = len(literals), len(literals)
					literals, f.triggers = append(literals, text), append(f.triggers, nil)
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

func (f *filter) assignColumns(literals []string) {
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

func (f *filter) buildTrie(literals []string) {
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
func (f *filter) linkFailures() {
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

// sieve is one reader's use of a filter.
type sieve struct {
	*filter
	turn       int
	seenOn     []int // by literal: the turn on which it last occurred
	triggered  []candidate
	candidates []candidate
}

// candidate is a pattern, and the offset at which its most telling text first ends.
type candidate struct{ pattern, at int }

func (f *filter) newSieve() sieve { return sieve{filter: f, seenOn: make([]int, len(f.triggers))} }

// sift gives the candidates by precedence. The slice is valid until the next call.
func (s *sieve) sift(text []byte) []candidate {
	s.turn++
	s.triggered, s.candidates = s.triggered[:0], s.candidates[:0]
	next, class := s.next, &s.class
	newline := uint32(class['\n'])
	state := next[newline] &^ endsLiteral
	for at, b := range text {
		if state = next[state+uint32(class[b])]; state >= endsLiteral {
			state -= endsLiteral
			s.note(state, at)
		}
	}
	if state = next[state+newline]; state >= endsLiteral {
		s.note(state-endsLiteral, len(text))
	}
	for _, c := range s.triggered {
		if s.satisfies(c.pattern) {
			s.candidates = append(s.candidates, c)
		}
	}
	slices.SortStableFunc(s.candidates, func(a, b candidate) int { return a.pattern - b.pattern })
	return s.candidates
}

func (s *sieve) note(state uint32, at int) {
	for _, literal := range s.ending[int(state)/s.width] {
		if s.seenOn[literal] != s.turn {
			s.seenOn[literal] = s.turn
			for _, pattern := range s.triggers[literal] {
				s.triggered = append(s.triggered, candidate{pattern, at})
			}
		}
	}
}

func (s *sieve) satisfies(pattern int) bool {
	for _, clause := range s.clauses[pattern] {
		if !slices.ContainsFunc(clause, func(literal int) bool { return s.seenOn[literal] == s.turn }) {
			return false
		}
	}
	return true
}
