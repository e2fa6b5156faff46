package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const sample = "../examples/sample"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need returns the path of a program, or skips the test.
func need(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not installed", name)
	}
	return path
}

// expect runs a command, which must succeed or fail as ok says and print all of want.
func expect(t *testing.T, ok bool, cmd *exec.Cmd, want ...string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if (err == nil) != ok {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	for _, text := range want {
		if !strings.Contains(string(out), text) {
			t.Errorf("%s: %q is missing from:\n%s", cmd, text, out)
		}
	}
}

func buildGame(t *testing.T, env ...string) string {
	t.Helper()
	return build(t, "./examples/singlefile", filepath.Join(t.TempDir(), "game.exe"), env...)
}

func TestGameFindsItsAssets(t *testing.T) {
	gamepak, game := buildCommand(t), buildGame(t)
	const brick = "brick: (64,64)"
	expect(t, false, exec.Command(game), "no pack or loose assets found", "game.rpak")
	expect(t, true, exec.Command(game, "--rpak", sample), "(explicit)", brick)
	output(t, exec.Command(gamepak, "pack", sample, "-o", strings.TrimSuffix(game, ".exe")+".fores"))
	expect(t, true, exec.Command(game), "game.fores (beside)", brick)
	for _, format := range []string{"rayzr", "rpak"} {
		output(t, exec.Command(gamepak, "pack", sample, "-o", game, "--append-to", game, "--format", format))
		expect(t, true, exec.Command(game), "game.exe (appended)", brick, "The door is locked")
	}

	modded := exec.Command(game)
	modded.Dir = t.TempDir()
	locale := filepath.Join(modded.Dir, "mods", "pirate", "locale")
	must(t, os.MkdirAll(locale, 0o777))
	must(t, os.WriteFile(filepath.Join(locale, "en.txt"), []byte("Ahoy"), 0o666))
	expect(t, true, modded, brick, "Ahoy")
}

func TestStripRemovesThePack(t *testing.T) {
	strip, gamepak, game := need(t, "strip"), buildCommand(t), buildGame(t)
	output(t, exec.Command(gamepak, "pack", sample, "-o", game, "--append-to", game))
	if out, err := exec.Command(strip, game).CombinedOutput(); err != nil {
		t.Skipf("this system's strip refuses the program: %s", out)
	}
	expect(t, false, exec.Command(game), "no pack", "a pack appended to ", "strip", "game.rpak", "assets")
	expect(t, false, exec.Command(gamepak, "ls", game), "game.exe", "no pack at its end", "strip")
}

// selfSigned writes a key and its code-signing certificate to one PEM file.
func selfSigned(t *testing.T) string {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning}}
	template.Subject.CommonName = "gamepak test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	path := filepath.Join(t.TempDir(), "signer.pem")
	must(t, os.WriteFile(path, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret})...), 0o600))
	return path
}

func TestWindowsProgramSignedAfterAppending(t *testing.T) {
	osslsigncode, signer := need(t, "osslsigncode"), selfSigned(t)
	gamepak, game := buildCommand(t), buildGame(t, "GOOS=windows", "GOARCH=amd64")
	for _, format := range []string{"rpak", "rayzr"} {
		signed := filepath.Join(t.TempDir(), "signed.exe")
		output(t, exec.Command(gamepak, "pack", sample, "-o", game, "--append-to", game, "--format", format))
		output(t, exec.Command(osslsigncode, "sign", "-certs", signer, "-key", signer, "-in", game, "-out", signed))
		const note = "the engine's own reader will not"
		expect(t, true, exec.Command(gamepak, "info", signed), format, note)
		expect(t, true, exec.Command(gamepak, "verify", signed), ": ok", note)
		expect(t, false, exec.Command(gamepak, "pack", sample, "-o", signed, "--append-to", signed), "it is signed",
			"beside the program")
	}
}

func TestMacProgramWithTheLinkersSignature(t *testing.T) {
	gamepak, game := buildCommand(t), buildGame(t, "GOOS=darwin", "GOARCH=arm64")
	expect(t, true, exec.Command(gamepak, "pack", sample, "-o", game, "--append-to", game), "cannot be notarised")
	expect(t, true, exec.Command(gamepak, "verify", game), ": ok")
}
