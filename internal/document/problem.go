package document

// MaxProblems is how many problems are reported for one input. Reading stops there.
const MaxProblems = 20

// Problem is a complaint about one value.
type Problem struct {
	Field string // such as "triggers[1].cron"
	Line  int
	Text  string
}

func (p *Problem) Error() string { return p.Field + ": " + p.Text }

// Errors lists the errors of one type that err wraps or joins.
func Errors[E error](err error) (found []E) {
	switch err := err.(type) { //nolint:errorlint // this is the walk that errors.As does, to its end
	case E:
		found = append(found, err)
	case interface{ Unwrap() error }:
		found = Errors[E](err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, joined := range err.Unwrap() {
			found = append(found, Errors[E](joined)...)
		}
	}
	return found
}
