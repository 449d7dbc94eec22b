package survey

// Launch implements abstract.Launching.
func (w *world) Launch() (willRun bool, startAt string) {
	return w.survey.willRun, w.survey.Compiler.StartAtTask
}
