//! What follows `.spline =`.

use super::types::{Element, ValueType};
use super::{Parser, Result};
use crate::spline::{
    ALGORITHMS, Extrapolation, INTERPOLATIONS, InnerLoop, Knot, LOOP_MODES, Spline, Tangent,
};
use crate::{NumberType, Scalar, Shape};

impl Parser<'_> {
    pub(super) fn spline(&mut self, ty: ValueType) -> Result<Spline> {
        let mut spline = match ty.element {
            Some(Element::Number(NumberType { scalar, shape: Shape::Scalar }))
                if scalar.is_real() && !ty.array =>
            {
                Spline::new(scalar)
            }
            _ => {
                let message = "only an attribute that is one real number can have a spline";
                return Err(self.text.error_at(self.text.position(), message));
            }
        };
        self.text.expect(b'{')?;
        self.commas(b'}', |parser| parser.spline_item(&mut spline))?;
        // As in Pixar, the first knot at a time is kept. Adding zero makes the two zeros one time.
        spline.knots.sort_by(|a, b| (a.time + 0.0).total_cmp(&(b.time + 0.0)));
        spline.knots.dedup_by_key(|knot| knot.time);
        spline.knots.shrink_to_fit();
        spline.ease_tangents();
        if spline.hermite {
            spline.knots.iter_mut().for_each(|knot| [knot.pre.width, knot.post.width] = [0.0; 2]);
        }
        Ok(spline)
    }

    fn spline_item(&mut self, spline: &mut Spline) -> Result<()> {
        if let Some(hermite) = self.eat_choice(&[(false, "bezier"), (true, "hermite")]) {
            spline.hermite = hermite;
        } else if self.text.eat_label("pre") {
            spline.pre = self.extrapolation()?;
        } else if self.text.eat_label("post") {
            spline.post = self.extrapolation()?;
        } else if self.text.eat_label("loop") {
            spline.inner_loop = self.inner_loop()?;
        } else {
            spline.knots.push(self.knot(spline.scalar)?);
        }
        Ok(())
    }

    fn extrapolation(&mut self) -> Result<Extrapolation> {
        if self.text.eat_word("sloped") {
            return self.argument().map(Extrapolation::Sloped);
        }
        if self.text.eat_word("loop") {
            let mode = self.choice(&LOOP_MODES, "`repeat`, `reset` or `oscillate`")?;
            let boundary = (self.text.peek() == b'(').then(|| self.argument()).transpose()?;
            return Ok(Extrapolation::Loop(mode, boundary));
        }
        use Extrapolation::{Block, Held, Linear};
        let plain = [(Block, "none"), (Held, "held"), (Linear, "linear")];
        self.choice(&plain, "`none`, `held`, `linear`, `sloped` or `loop`")
    }

    fn argument(&mut self) -> Result<f64> {
        self.text.expect(b'(')?;
        let number = self.text.real()?;
        self.text.expect(b')').map(|()| number)
    }

    fn inner_loop(&mut self) -> Result<Option<InnerLoop>> {
        let at = self.text.position();
        let mut numbers = Vec::new();
        self.tuple(5, &mut |parser| parser.text.real().map(|number| numbers.push(number)))?;
        let counts = [numbers[2], numbers[3]];
        if counts.iter().any(|&count| f64::from(count as i32) != count) {
            return Err(self.text.error_at(at, "a loop's counts must be whole numbers"));
        }
        Ok(InnerLoop::new([numbers[0], numbers[1]], counts.map(|count| count as i32), numbers[4]))
    }

    fn knot(&mut self, scalar: Scalar) -> Result<Knot> {
        let at = self.text.position();
        let mut knot = Knot { time: self.text.real()?, ..Knot::default() };
        self.text.expect(b':')?;
        knot.value = scalar.round(self.text.real()?);
        if self.text.eat(b'&') {
            (knot.pre_value, knot.value) = (Some(knot.value), scalar.round(self.text.real()?));
        }
        while (self.text.eat(b';') || self.text.on_new_line())
            && !matches!(self.text.peek(), b',' | b'}')
        {
            if self.text.peek() == b'{' {
                knot.custom_data = self.dictionary(1)?;
            } else if self.text.eat_word("pre") {
                knot.pre = self.tangent(scalar)?;
            } else if self.text.eat_word("post") {
                let expected = "`none`, `held`, `linear` or `curve`";
                knot.interpolation = self.choice(&INTERPOLATIONS, expected)?;
                if self.text.peek() == b'(' {
                    knot.post = self.tangent(scalar)?;
                }
            } else {
                return Err(self.text.expected("`pre`, `post`, `{`, `,` or `}`"));
            }
        }
        knot.check().map(|()| knot).map_err(|fault| self.text.error_at(at, fault))
    }

    /// Reads `(width, slope, algorithm)`, of which only the slope must be there.
    fn tangent(&mut self, scalar: Scalar) -> Result<Tangent> {
        self.text.expect(b'(')?;
        let mut tangent = Tangent { slope: self.text.real()?, ..Tangent::default() };
        if self.text.eat(b',') {
            tangent.algorithm = self.eat_choice(&ALGORITHMS);
            if tangent.algorithm.is_none() {
                (tangent.width, tangent.slope) = (tangent.slope, self.text.real()?);
                if self.text.eat(b',') {
                    tangent.algorithm = Some(self.choice(&ALGORITHMS, "`custom` or `autoEase`")?);
                }
            }
        }
        self.text.expect(b')')?;
        Ok(Tangent { slope: scalar.round(tangent.slope), ..tangent })
    }

    fn eat_choice<T: Copy>(&mut self, choices: &[(T, &str)]) -> Option<T> {
        choices.iter().find(|(_, word)| self.text.eat_word(word)).map(|&(choice, _)| choice)
    }

    fn choice<T: Copy>(&mut self, choices: &[(T, &str)], expected: &str) -> Result<T> {
        self.eat_choice(choices).ok_or_else(|| self.text.expected(expected))
    }
}
