package pipeline

import (
	"encoding/json"
	"fmt"

	"weft/internal/job"
)

// Open rebuilds a job in a rank, from the Spec of its plan.
func Open(spec []byte) (job.Job, error) {
	var head struct {
		Kind string `json:"kind"`
	}
	if err := json.Unmarshal(spec, &head); err != nil {
		return nil, fmt.Errorf("reading the job: %w", err)
	}
	switch head.Kind {
	case webKind:
		return openWeb(spec)
	case surveyKind:
		return openSurvey(spec)
	default:
		return nil, fmt.Errorf("this build of weft knows no job of kind %q", head.Kind)
	}
}
