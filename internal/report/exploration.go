package report

// Exploration is what "explore" did and found.
type Exploration struct {
	Seed    int64 `json:"seed"`
	Actions int   `json:"actions"`
	Walks   int   `json:"walks"`
	// Moves has an entry for every action, and Pairs only for those that ran.
	Moves    []Move    `json:"moves,omitempty"`
	Pairs    []Pair    `json:"pairs,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// Move says how often an action ran, and how often it was not possible when its turn came.
type Move struct {
	Action     string `json:"action"`
	Ran        int    `json:"ran"`
	PassedOver int    `json:"passedOver"`
}

// Pair says how often one action was the next to run after another.
type Pair struct {
	First string `json:"first"`
	Then  string `json:"then"`
	Ran   int    `json:"ran"`
}

// Finding is a way to break a law, written as a feature.
type Finding struct {
	Breach Breach `json:"breach"`
	File   string `json:"file"`
	// Steps leaves out the waits for rest, and the law's sentence.
	Steps int `json:"steps"`
	// Walks counts those that broke the same clause.
	Walks int `json:"walks"`
	// Replays is true if the file failed each time that it was tried.
	Replays bool `json:"replays"`
	// CutShort is true if the exploration ended early, so that it is not known whether the file replays.
	CutShort bool `json:"cutShort,omitempty"`
}
