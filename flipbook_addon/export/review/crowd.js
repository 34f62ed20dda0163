// The ready burst, from twice as far away. Each particle's numbers are spread evenly, and never change.
function crowdAt(phase) {
  const how = bake.burst, time = phase * how.lifetime * (2 - how.explosiveness);
  return Array.from({ length: how.amount }, (_, index) => {
    const pick = (root, least = 0) => least + (1 - least) * (((index + 1) * Math.sqrt(root)) % 1);
    const lived = time - (index / how.amount) * how.lifetime * (1 - how.explosiveness);
    const age = lived / (how.lifetime * pick(2, 0.75)), [speed, damping] = [how.speed * pick(3, 0.5), how.damping * pick(5, 0.5)];
    const moving = Math.min(lived, speed / damping), far = how.radius * pick(6) + (speed - (damping * moving) / 2) * moving;
    const [turn, rise] = [2 * Math.PI * pick(7), how.is_flat ? 0 : 2 * pick(10) - 1];
    const place = [far * Math.cos(turn) * Math.sqrt(1 - rise * rise), far * rise + (how.lift * lived * lived) / 2];
    const scale = how.scale * pick(11, 2 / 3) * (1 + (how.growth - 1) * age);
    const roll = (((2 * pick(13) - 1) * how.roll + (2 * pick(14) - 1) * how.spin * lived) * Math.PI) / 180;
    return { place: [...place, scale].map((part) => part / 2), life: [age, pick(15), roll, age > 0 && age < 1 ? Math.min(10 * age, 1) : 0] };
  });
}

const ALONE = [{ place: [0, 0, 1], life: [0, 0, 0, 1] }];
