//go:build deploy

package deploy_test

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// node starts rendered pods as Docker containers, from nothing but their specs. Services are names on its network.
type node struct {
	t       *testing.T
	network string
	objects objects
}

type pod struct {
	id        string
	container gjson.Result
}

func newNode(t *testing.T, all objects) *node {
	n := &node{t: t, network: uniqueName(), objects: all}
	docker.run(t, "network", "create", n.network)
	t.Cleanup(func() { docker.run(t, "network", "rm", n.network) })
	return n
}

func (n *node) start(workload gjson.Result) pod {
	t := n.t
	spec := podOf(workload).Get("spec")
	c := spec.Get("containers.0")
	user, group := spec.Get("securityContext.runAsUser").Int(), spec.Get("securityContext.runAsGroup").Int()
	args := []string{
		"run", "--detach", "--network", n.network, "--user", fmt.Sprintf("%d:%d", user, group),
		"--read-only=" + fmt.Sprint(c.Get("securityContext.readOnlyRootFilesystem").Bool()),
		"--security-opt", "no-new-privileges=" + fmt.Sprint(!c.Get("securityContext.allowPrivilegeEscalation").Bool()),
		"--cap-drop", c.Get("securityContext.capabilities.drop.0").Str,
		"--memory", strings.TrimSuffix(c.Get("resources.limits.memory").Str, "i"),
		"--stop-timeout", cmp.Or(spec.Get("terminationGracePeriodSeconds").Raw, "30"),
	}
	for _, service := range n.objects.of("Service") {
		if service.Get("spec.selector").Raw == podOf(workload).Get("metadata.labels").Raw {
			args = append(args, "--network-alias", nameOf(service),
				"--network-alias", nameOf(service)+"."+service.Get("metadata.namespace").Str+".svc")
		}
	}
	for _, port := range apitest.Texts(c.Get("ports.#.containerPort")) {
		args = append(args, "--publish", "127.0.0.1::"+port)
	}
	for _, mount := range c.Get("volumeMounts").Array() {
		path := mount.Get("mountPath").Str
		if source := spec.Get(`volumes.#(name="` + mount.Get("name").Str + `").configMap.name`); source.Exists() {
			args = append(args, "--volume", n.project(source.Str)+":"+path+":ro")
		} else {
			args = append(args, "--tmpfs", fmt.Sprintf("%s:uid=%d,gid=%d", path, user, group))
		}
	}
	var references []string
	for _, variable := range c.Get("env").Array() {
		name, value := variable.Get("name").Str, variable.Get("value").Str
		if ref := variable.Get("valueFrom.secretKeyRef"); ref.Exists() {
			value = n.secret(ref)
		}
		args, references = append(args, "--env", name+"="+value), append(references, "$("+name+")", value)
	}
	words := apitest.Texts(c.Get("args"))
	if command := apitest.Texts(c.Get("command")); command != nil {
		args, words = append(args, "--entrypoint", command[0]), append(command[1:], words...)
	}
	args = append(args, standIn(strings.Replace(c.Get("name").Str, "test", "curl", 1), c.Get("image").Str))
	for _, word := range words {
		args = append(args, strings.NewReplacer(references...).Replace(word))
	}

	p := pod{id: docker.run(t, args...), container: c}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(nameOf(workload), p.log())
		}
		docker.run(t, "rm", "--force", "--volumes", p.id)
	})
	return p
}

func (n *node) secret(ref gjson.Result) string {
	value := n.objects.find(n.t, "Secret", ref.Get("name").Str).Get("stringData." + ref.Get("key").Str)
	require.True(n.t, value.Exists() || ref.Get("optional").Bool(), "no value for %s", ref)
	return value.Str
}

// project lays a ConfigMap out as the kubelet does: links into a hidden directory.
func (n *node) project(configMap string) string {
	dir := n.t.TempDir()
	require.NoError(n.t, os.Mkdir(dir+"/..2027_01_01", 0o755))
	require.NoError(n.t, os.Symlink("..2027_01_01", dir+"/..data"))
	for name, text := range n.objects.find(n.t, "ConfigMap", configMap).Get("data").Map() {
		require.NoError(n.t, os.WriteFile(dir+"/..data/"+name, []byte(text.Str), 0o644))
		require.NoError(n.t, os.Symlink("..data/"+name, dir+"/"+name))
	}
	return dir
}

func (p pod) url(t *testing.T, port string) string {
	return "http://" + docker.run(t, "port", p.id, p.container.Get(`ports.#(name="`+port+`").containerPort`).Raw)
}

func (p pod) log() string {
	log, _ := tool("sh", "-c", `docker logs --tail 20 "$0" 2>&1`, p.id).try()
	return log
}

func (p pod) awaitProbes(t *testing.T) {
	for _, probe := range []string{"livenessProbe", "readinessProbe"} {
		get := p.container.Get(probe + ".httpGet")
		url := p.url(t, get.Get("port").Str) + get.Get("path").Str
		await(t, func() error { return answers(url) })
	}
}

func (p pod) awaitSuccess(t *testing.T) {
	t.Helper()
	require.Equal(t, "0", docker.run(t, "wait", p.id), "the exit status of %s", p.container.Get("name"))
}
