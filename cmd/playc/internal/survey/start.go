package survey

// StartAt implements abstract.LateStart.
func (w *world) StartAt() string { return w.survey.Compiler.StartAtTask }
