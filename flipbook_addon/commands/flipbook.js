// Written by Flipbook: a job type for Flamenco 3. Put it in the Manager's scripts folder.
// sha256:0000000000000000

const JOB_TYPE = {
  label: "Flipbook Bake",
  description: "Bake a motion-vector flipbook in chunks",
  settings: [
    { key: "out", type: "string", subtype: "dir_path", required: true, description: "A shared folder for the flipbook" },
    { key: "chunks", type: "int32", default: 16, description: "How many tasks share the renders" },
    { key: "program", type: "string", default: "flipbook", description: "The command on the workers" },
    { key: "flags", type: "string", default: "[]", description: "More flags, as a JSON list" },
    { key: "blendfile", type: "string", required: true, visible: "web", description: "The scene to bake" },
  ],
};

function compileJob(job) {
  const settings = job.settings;
  const chunks = settings.chunks || 16;
  const words = [settings.blendfile, `--out=${settings.out}`].concat(JSON.parse(settings.flags || "[]"));

  function addTask(name, command, more, dependencies) {
    const task = author.Task(name, "blender");
    const args = [command].concat(words, more);
    task.addCommand(author.Command("exec", { exe: settings.program || "flipbook", args: args }));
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
