package build

// SetEncoderVersion makes builds pass for those of another version, until restore is called.
func SetEncoderVersion(version string) (restore func()) {
	actual := encoderVersion
	encoderVersion = func() string { return version }
	return func() { encoderVersion = actual }
}
