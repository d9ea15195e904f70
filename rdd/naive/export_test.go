package naive

import "github.com/planlab/planlab/rdd"

var FingerprintViews = fingerprintViews

// WithConfigure returns o with a callback that adjusts the run's thresholds.
func (o Options) WithConfigure(configure func(*rdd.Context)) Options {
	o.configure = configure
	return o
}
