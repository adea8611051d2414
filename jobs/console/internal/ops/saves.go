package ops

import (
	"context"
	"errors"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
)

const saveNamespace = "console.saves"

// RememberSave keeps, for a day and for every center, the values that the user
// last saved from one form. The save is done by now, so a failure is only logged.
func (a Actor) RememberSave(ctx context.Context, form, values string) {
	record := a.dayRecord(form)
	record.Value = []byte(values)
	if err := records.In(a.scheduler, saveNamespace).Set(ctx, record); err != nil {
		a.Logger.ErrorContext(ctx, "console form's values not stored", "error", err)
	}
}

// LastSave returns what RememberSave was given for a form, or "" if the form has saved nothing.
func (a Actor) LastSave(ctx context.Context, form string) (values string, err error) {
	record, err := records.In(a.scheduler, saveNamespace).Get(ctx, a.dayRecord(form).Key)
	if errors.Is(err, jobs.ErrNotFound) {
		return "", nil
	}
	return string(record.Value), err
}
