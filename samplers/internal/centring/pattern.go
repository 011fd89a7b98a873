package centring

import (
	"cmp"
	"slices"
)

// pair is a place below the diagonal of a matrix, so i is over j.
type pair struct{ i, j int }

func pairOf(i, j int) pair { return pair{max(i, j), min(i, j)} }

// pattern is the places of a sparse symmetric matrix.
type pattern []pair

// sorted lists the places by diagonals, along which like entries of bands and of blocks lie.
func (p pattern) sorted() pattern {
	slices.SortFunc(p, func(a, b pair) int { return cmp.Or(cmp.Compare(a.i-a.j, b.i-b.j), cmp.Compare(a.j, b.j)) })
	return slices.Compact(p)
}

// neighbours lists, in rising order, those of each of n entries.
func (p pattern) neighbours(n int) [][]int {
	lists := make([][]int, n)
	for _, t := range p {
		lists[t.i], lists[t.j] = append(lists[t.i], t.j), append(lists[t.j], t.i)
	}
	for i := range lists {
		slices.Sort(lists[i])
		lists[i] = slices.Compact(lists[i])
	}
	return lists
}

// blocks returns the connected sets of entries, each in rising order, and the size of the largest.
func (p pattern) blocks(n int) (blocks [][]int, largest int) {
	neighbours, seen := p.neighbours(n), make([]bool, n)
	for first := range n {
		if seen[first] {
			continue
		}
		block := []int{first}
		seen[first] = true
		for k := 0; k < len(block); k++ {
			for _, j := range neighbours[block[k]] {
				if !seen[j] {
					block, seen[j] = append(block, j), true
				}
			}
		}
		slices.Sort(block)
		blocks, largest = append(blocks, block), max(largest, len(block))
	}
	return blocks, largest
}

// colours divides the entries into sets that share no neighbour, so that one product with the matrix
// shows the columns of a whole set (Curtis, Powell and Reid 1974).
func (p pattern) colours(n int) (sets [][]int) {
	neighbours, near := p.neighbours(n), make([][]int, n) // the colours of each entry and its neighbours
	for i := range n {
		reach, taken := slices.Concat(neighbours[i], []int{i}), make([]bool, len(sets)+1)
		for _, j := range reach {
			for _, colour := range near[j] {
				taken[colour] = true
			}
		}
		colour := slices.Index(taken, false)
		if colour == len(sets) {
			sets = append(sets, nil)
		}
		sets[colour] = append(sets[colour], i)
		for _, j := range reach {
			near[j] = append(near[j], colour)
		}
	}
	return sets
}

// column is one step of a sparse Cholesky factorisation: a pivot, and the later entries that it is tied to.
type column struct {
	pivot int
	later []int
}

// eliminate orders a factorisation by multiple minimum degree (Liu 1985). It gives nil if that takes over so many products.
func (p pattern) eliminate(n, products int) (columns []column) {
	neighbours, left, touched := p.neighbours(n), make([]int, n), make([]int, n)
	for i := range left {
		left[i] = i
	}
	for round := 1; len(left) > 0; round++ {
		least := n
		for _, i := range left {
			least = min(least, len(neighbours[i]))
		}
		rest := left[:0]
		for _, i := range left {
			later := neighbours[i]
			if len(later) > least || touched[i] == round {
				rest = append(rest, i)
				continue
			}
			if products -= len(later) * (len(later) + 1) / 2; products < 0 {
				return nil
			}
			for _, j := range later {
				joined := slices.DeleteFunc(slices.Concat(neighbours[j], later), func(k int) bool { return k == i || k == j })
				slices.Sort(joined)
				neighbours[j], touched[j] = slices.Compact(joined), round
			}
			columns = append(columns, column{i, later})
		}
		left = rest
	}
	return columns
}
