//go:build deploy

package deploy_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// cluster is a kube-apiserver with no controller and no node: it admits and keeps objects, and runs nothing.
type cluster struct{ kubeconfig string }

func startCluster(t *testing.T) cluster {
	dir := t.TempDir()
	freePort := func() string {
		port, err := rig.FreePort()
		require.NoError(t, err)
		return port
	}
	serve := func(name string, args ...string) {
		log, err := os.Create(dir + "/" + name + ".log")
		require.NoError(t, err)
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Stderr = log
		require.NoError(t, cmd.Start())
		t.Cleanup(func() {
			_, _ = cmd.Wait(), log.Close()
			if t.Failed() {
				t.Log(tool("tail", "-5", log.Name()).try())
			}
		})
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	keyFile := writeFile(t, dir, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	etcd, port, token := "http://127.0.0.1:"+freePort(), freePort(), rand.Text()

	serve("etcd", "--data-dir", dir+"/etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", "http://127.0.0.1:"+freePort())
	serve("kube-apiserver", "--etcd-servers", etcd, "--cert-dir", dir, "--bind-address", "127.0.0.1", "--secure-port", port,
		"--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.96.0.0/24",
		"--token-auth-file", writeFile(t, dir, "tokens", token+",admin,1,system:masters\n"), "--authorization-mode", "RBAC",
		"--service-account-issuer", "test", "--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile)

	c := cluster{writeFile(t, dir, "kubeconfig", fmt.Sprintf(`{
		"apiVersion": "v1", "kind": "Config", "current-context": "test",
		"clusters": [{"name": "test", "cluster": {"server": "https://127.0.0.1:%s", "certificate-authority": "apiserver.crt"}}],
		"users": [{"name": "test", "user": {"token": %q}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}`, port, token))}
	await(t, func() error {
		_, err := c.tool("kubectl", "default").try("get", "--raw", "/readyz")
		return err
	})
	return c
}

func (c cluster) tool(name, namespace string) program {
	return program{args: []string{name, "--namespace", namespace}, env: []string{"KUBECONFIG=" + c.kubeconfig, "KUBECACHEDIR=" + c.kubeconfig + ".cache"}}
}

// restricted makes a namespace that enforces the restricted level, and returns kubectl for it.
func (c cluster) restricted(t *testing.T, namespace string) program {
	kubectl := c.tool("kubectl", namespace)
	kubectl.run(t, "create", "namespace", namespace)
	kubectl.run(t, "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	kubectl.run(t, "create", "serviceaccount", "default")
	_, err := kubectl.try("run", "root", "--image", image, "--dry-run=server")
	require.ErrorContains(t, err, `violates PodSecurity "restricted`)
	return kubectl
}

// deploy runs helm, which must wait for the migration. Here that is declared done; TestRenderedPods runs it.
func (c cluster) deploy(t *testing.T, namespace string, args ...string) {
	done := make(chan error, 1)
	go func() {
		_, err := c.tool("helm", namespace).try(args...)
		done <- err
	}()
	now := time.Now().UTC().Format(time.RFC3339)
	complete := fmt.Sprintf(`{"status": {"startTime": %q, "completionTime": %[1]q, "succeeded": 1, "conditions": [
		{"type": "SuccessCriteriaMet", "status": "True"}, {"type": "Complete", "status": "True"}]}}`, now)
	var err error
	await(t, func() error {
		_, err = c.tool("kubectl", namespace).try("patch", "job", "aep-migrate", "--subresource", "status", "--type", "merge", "--patch", complete)
		if len(done) > 0 {
			return nil
		}
		return err
	})
	require.NoError(t, <-done)
	require.NoError(t, err, "helm did not wait for a migration")
}

// admitPods does what the controllers would, since Pod Security is enforced only on pods.
func admitPods(t *testing.T, kubectl program, all objects, want int) {
	workloads := all.of("Deployment", "StatefulSet", "Job", "CronJob", "Pod")
	require.Len(t, workloads, want)
	var pods strings.Builder
	for _, workload := range workloads {
		spec := podOf(workload).Get("spec").Raw
		if workload.Get("spec.volumeClaimTemplates").Exists() {
			spec = `{"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],` + spec[1:]
		}
		fmt.Fprintf(&pods, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": %q}, "spec": %s}`, nameOf(workload), spec)
	}
	kubectl.given(pods.String()).run(t, "create", "--dry-run=server", "--filename", "-")
}

func TestOnAPIServer(t *testing.T) {
	t.Parallel()
	c := startCluster(t)

	t.Run("generated secrets outlast upgrade, rotation, rollback and uninstall", func(t *testing.T) {
		kubectl, helm := c.restricted(t, "trial"), c.tool("helm", "trial")
		secrets := func() gjson.Result {
			return gjson.Get(kubectl.run(t, "get", "secret", "aep-secrets", "aep-trial", "--output", "json"), "items.#.data")
		}
		install := []string{"upgrade", "--install", "aep", chart, "--set", "trial.enabled=true,image.repository=localhost/aep-pipeline"}
		c.deploy(t, "trial", install...)
		admitPods(t, kubectl, parse(t, helm.run(t, "get", "manifest", "aep")+"\n"+helm.run(t, "get", "hooks", "aep")), 9)
		first := secrets()
		require.ElementsMatch(t, []string{"ADMIN_TOKEN", "DASHBOARD_TOKEN", "METRICS_TOKEN", "SECRETS_KEY"}, apitest.Texts(first.Get("0.@keys")))

		c.deploy(t, "trial", append(install, "--set", "image.tag=next")...)
		assert.Equal(t, "localhost/aep-pipeline:next",
			kubectl.run(t, "get", "deployment", "aep-consumer", "--output", "jsonpath={.spec.template.spec.containers[0].image}"))
		assert.Equal(t, first.Raw, secrets().Raw)

		kubectl.run(t, "patch", "secret", "aep-secrets", "--patch", `{"stringData": {"SECRETS_KEY": "rotated"}}`)
		rotated := secrets()
		require.NotEqual(t, first.Raw, rotated.Raw)
		helm.run(t, "rollback", "aep", "1")
		helm.run(t, "uninstall", "aep")
		c.deploy(t, "trial", install...)
		assert.Equal(t, rotated.Raw, secrets().Raw)
	})

	t.Run("every switch", func(t *testing.T) {
		kubectl, helm := c.restricted(t, "obs"), c.tool("helm", "obs")
		crds := os.Getenv("AEP_TEST_CRDS")
		require.NotEmpty(t, crds, "set AEP_TEST_CRDS to the directory that .ci/install-crds prints")
		kubectl.run(t, "create", "--filename", crds)
		kubectl.run(t, "wait", "--for", "condition=Established", "crd", "--all")

		values := slices.Concat(everything, []string{"--set", "existingSecret=mine"})
		// Helm lets unknown fields pass.
		for _, values := range [][]string{values, msk} {
			kubectl.given(template.run(t, values...)).run(t, "create", "--dry-run=server", "--validate=strict", "--filename", "-")
		}
		c.deploy(t, "obs", append([]string{"install", "aep", chart}, values...)...)
		c.deploy(t, "obs", "upgrade", "aep", chart, "--reuse-values", "--set", "image.tag=next")
		// The migration's account has gone with its Job.
		kubectl.run(t, "create", "serviceaccount", "aep-migrate")
		admitPods(t, kubectl, parse(t, helm.run(t, "get", "manifest", "aep")+"\n"+helm.run(t, "get", "hooks", "aep")), 7)
		assert.Empty(t, kubectl.run(t, "get", "secrets", "--field-selector", "type=Opaque", "--output", "name"))
	})

	t.Run("plain manifests", func(t *testing.T) {
		kubectl := c.restricted(t, "aep")
		kubectl.run(t, "apply", "--kustomize", root+"/deploy/k8s")
		admitPods(t, kubectl, parse(t, kubectl.run(t, "kustomize", root+"/deploy/k8s")), 4)
	})
}
