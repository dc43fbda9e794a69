//go:build compat

package compat

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"weir/tests/harness/proc"
)

// Each of these fetches, compiles or lints once for all tests, and so belongs to the context of none.
var (
	// javaPrograms has testdata/java on its classpath, with Kafka Streams and Spring Kafka.
	javaPrograms = sync.OnceValues(func() (proc.Kafka, error) { return compileJava(context.Background()) })
	// connectJars has Kafka Connect, its file connectors and MirrorMaker.
	connectJars = sync.OnceValues(func() (proc.Kafka, error) { return fetchJars(context.Background(), "connect") })
	// pythonInterpreter is the path of one that has the libraries.
	pythonInterpreter = sync.OnceValues(func() (string, error) { return installPython(context.Background()) })
)

// cacheName is a name that changes with the files' content.
func cacheName(prefix string, files ...string) (string, error) {
	hash := sha256.New()
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		hash.Write(content)
	}
	return fmt.Sprintf("%s-%x", prefix, hash.Sum(nil)[:4]), nil
}

// cachedFrom is proc.Cached for a folder that is made from the files.
func cachedFrom(ctx context.Context, prefix string, files []string, fill func(into string) error) (string, error) {
	name, err := cacheName(prefix, files...)
	if err != nil {
		return "", err
	}
	return proc.Cached(ctx, name, fill)
}

func fetchJars(ctx context.Context, prefix string) (proc.Kafka, error) {
	file := "testdata/java/" + prefix + "-pom.xml"
	pom, err := os.ReadFile(file)
	if err != nil {
		return proc.Kafka{}, err
	}
	name, err := cacheName(prefix+"-for-"+proc.KafkaVersion, file)
	if err != nil {
		return proc.Kafka{}, err
	}
	return proc.FetchJars(ctx, name, pom)
}

func compileJava(ctx context.Context) (proc.Kafka, error) {
	jars, err := fetchJars(ctx, "applications")
	if err != nil {
		return jars, err
	}
	sources, err := filepath.Glob("testdata/java/*.java")
	if err != nil {
		return jars, err
	}
	classes, err := cachedFrom(ctx, "classes", append(sources, "testdata/java/applications-pom.xml"), func(into string) error {
		// The jars name annotations and other jars that they do not bring.
		flags := []string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-Xlint:all,-classfile,-path", "-Werror", "-cp", jars.Classpath, "-d", into}
		return proc.Run(ctx, "javac", slices.Concat(flags, sources)...)
	})
	jars.Classpath += string(filepath.ListSeparator) + classes
	return jars, err
}

func installPython(ctx context.Context) (string, error) {
	const requirements = "testdata/python/requirements.txt"
	environment, err := cachedFrom(ctx, "python", []string{requirements}, func(into string) error {
		if err := proc.Run(ctx, "python3", "-m", "venv", into); err != nil {
			return err
		}
		return proc.Run(ctx, filepath.Join(into, "bin", "python"), "-m", "pip", "install", "--requirement", requirements)
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(environment, "bin", "python"), proc.Run(ctx, filepath.Join(environment, "bin", "ruff"),
		"check", "--no-cache", "--select", "E,F,W,I,B,UP,ANN", "--line-length", "140", "testdata/python")
}

// installKafkajs returns the folder of the Node modules.
func installKafkajs(ctx context.Context) (string, error) {
	const version = "2.2.4"
	folder, err := proc.Cached(ctx, "kafkajs-"+version, func(into string) error {
		return proc.Run(ctx, "npm", "install", "--prefix", into, "--no-save", "--no-audit", "--no-fund", "--ignore-scripts", "kafkajs@"+version)
	})
	return filepath.Join(folder, "node_modules"), err
}
