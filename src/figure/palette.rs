//! The colours of maps and charts, for light and dark backgrounds.

pub type Rgb = [u8; 3];

/// Six of Okabe and Ito's colours. Each later one is the furthest in OKLab from all before it, for normal
/// sight, protanopia and deuteranopia at once.
const CATEGORIES: [u32; 20] = [
    0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0xa01860, 0x60e8a0, 0x884800, 0x8878f0,
    0x90b888, 0xd8d000, 0x58e0f0, 0x605088, 0x986080, 0xc83848, 0xf880d8, 0xe8a8c0, 0xf06068, 0x4050c0,
];

/// The neutral colours match those in `www/styles/base.css`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Theme {
    #[default]
    Light,
    Dark,
}

impl Theme {
    pub fn background(self) -> Rgb {
        self.pick(0xffffff, 0x0f1115)
    }

    pub fn text(self) -> Rgb {
        self.pick(0x1b1f27, 0xe8eaee)
    }

    /// For axes and captions.
    pub fn muted(self) -> Rgb {
        self.pick(0x5c6472, 0x9ba3b1)
    }

    /// For grid lines.
    pub fn line(self) -> Rgb {
        self.pick(0xe2e5ea, 0x2a2f39)
    }

    /// For rows without a value.
    pub fn missing(self) -> Rgb {
        self.pick(0xb4b9c2, 0x565d6a)
    }

    /// Past the twentieth category the colours return, paler and then darker.
    pub fn category(self, index: usize) -> Rgb {
        let base = rgb(CATEGORIES[index % CATEGORIES.len()]);
        let colour = match index / CATEGORIES.len() % 3 {
            0 => base,
            1 => blend(base, [255; 3], 0.35),
            _ => blend(base, [0; 3], 0.3),
        };
        if self == Self::Dark { blend(colour, [255; 3], 0.12) } else { colour }
    }

    /// Viridis from 0 to 1, without the end that would vanish in the background.
    pub fn ramp(self, share: f32) -> Rgb {
        let (low, high) = if self == Self::Dark { (0.12, 1.0) } else { (0.0, 0.95) };
        colorous::VIRIDIS.eval_continuous(f64::from(low + (high - low) * share.clamp(0.0, 1.0))).into_array()
    }

    /// Blue at -1, the background at 0 and red at 1.
    pub fn signed(self, value: f32) -> Rgb {
        let end = if value < 0.0 { self.pick(0x1f66b3, 0x5aa9f5) } else { self.pick(0xc8371e, 0xff7a55) };
        blend(self.background(), end, value.abs().min(1.0))
    }

    fn pick(self, light: u32, dark: u32) -> Rgb {
        rgb(if self == Self::Dark { dark } else { light })
    }
}

fn rgb(hex: u32) -> Rgb {
    let [_, red, green, blue] = hex.to_be_bytes();
    [red, green, blue]
}

fn blend(from: Rgb, to: Rgb, share: f32) -> Rgb {
    std::array::from_fn(|at| (f32::from(from[at]) * (1.0 - share) + f32::from(to[at]) * share).round() as u8)
}
