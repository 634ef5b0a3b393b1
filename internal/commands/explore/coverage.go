package explore

import "github.com/olmconform/olmconform/internal/report"

// coverage counts each action, and each pair of actions of which one was the next to be made after the other.
func coverage(walks []walked) (moves []report.Move, pairs []report.Pair) {
	planned, made, followed := map[string]int{}, map[string]int{}, map[[2]string]int{}
	for _, w := range walks {
		if w.result.Status == report.Skipped {
			continue
		}
		for _, m := range w.walk {
			planned[m.action]++
		}
		previous := ""
		for _, m := range w.made {
			made[m.action]++
			followed[[2]string{previous, m.action}]++
			previous = m.action
		}
	}
	for _, first := range actions {
		moves = append(moves, report.Move{Action: first.name, Ran: made[first.name], PassedOver: planned[first.name] - made[first.name]})
		for _, then := range actions {
			if count := followed[[2]string{first.name, then.name}]; count > 0 {
				pairs = append(pairs, report.Pair{First: first.name, Then: then.name, Ran: count})
			}
		}
	}
	return moves, pairs
}
