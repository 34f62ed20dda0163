// Written by Flipbook: a job type for Flamenco 3.3 or later. Put it in the Manager's scripts folder.
// sha256:0000000000000000

const JOB_TYPE = {
  label: "Flipbook Bake",
  description: "Bake a motion-vector flipbook in chunks",
  settings: [
    { key: "out", type: "string", subtype: "dir_path", required: true, description: "A shared folder for the flipbook" },
    { key: "cache", type: "string", subtype: "dir_path", description: "A shared folder for the renders" },
    { key: "chunks", type: "int32", default: 16, description: "How many tasks share the renders" },
    { key: "program", type: "string", description: "The command on the workers; if empty, their Blender" },
    { key: "flags", type: "string", default: "[]", description: "More flags, as a JSON list" },
    { key: "blendfile", type: "string", required: true, visible: "web", description: "The scene to bake" },
  ],
};

function compileJob(job) {
  const settings = job.settings;
  const chunks = settings.chunks || 16;
  // Each path is an argument of its own, since Flamenco maps only those that start with a shared folder.
  const words = [settings.blendfile, "--out", settings.out]
    .concat(settings.cache ? ["--cache", settings.cache] : [], JSON.parse(settings.flags || "[]"));

  function addTask(name, command, more, dependencies) {
    const task = author.Task(name, "blender");
    const args = (settings.program ? [] : ["-b", "-c", "flipbook"]).concat([command], words, more);
    task.addCommand(author.Command("exec", { exe: settings.program || "{blender}", args: args }));
    dependencies.forEach((earlier) => task.addDependency(earlier));
    job.addTask(task);
    return task;
  }

  const prepare = addTask("prepare", "prepare", [], []);
  const renders = [];
  for (let chunk = 1; chunk <= chunks; chunk++) {
    renders.push(addTask(`render-${chunk}`, "render", [`--chunk=${chunk}/${chunks}`], [prepare]));
  }
  addTask("assemble", "assemble", [`--chunks=${chunks}`], renders);
}
