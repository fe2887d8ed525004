// What the micro:bit v2 wires to its processor: LEDs, buttons, the LSM303AGR and the microphone.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using Antmicro.Renode.Core;
using Antmicro.Renode.Logging;
using Antmicro.Renode.Peripherals.Bus;
using Antmicro.Renode.Utilities;

namespace Antmicro.Renode.Peripherals.Microbit
{
    // Both ports, and what the board wires to them. The stock model has no external pull-ups.
    public class Pins : IDoubleWordPeripheral, IKnownSize
    {
        public Pins(IMachine machine) { this.machine = machine; }

        public long Size => 0x1000;
        public double Seconds => machine.ClockSource.CurrentValue.TotalSeconds;
        public bool SdaStuck { get; set; }
        public bool Ring0 => Drives(2, true);
        public bool MicrophonePowered => Drives(20, true) && IsHighDrive(20);
        public bool LedsHaveHighDrive => Rows.Concat(Columns).All(IsHighDrive);
        public int MostRowsLit { get; private set; }

        // The picture as an eye sees it: each row as it was when it was last lit, within 20 ms.
        public string Leds => string.Join("/", Rows.Select((pin, row) =>
            Drives(pin, true) ? ColumnPattern : Seconds - litAt[row] < 0.02 ? patterns[row] : "....."));

        // Holds the buttons whose letters are named, for so long.
        public void Press(string buttons, double seconds)
        {
            if(buttons.Contains('A')) releasedAt[0] = Seconds + seconds;
            if(buttons.Contains('B')) releasedAt[1] = Seconds + seconds;
        }

        public void Reset() { Array.Fill(config, 2u); Array.Fill(output, 0u); }

        public uint ReadDoubleWord(long at)
        {
            var port = Port(ref at);
            if(at >= 0x700) return config[32 * port + (at - 0x700) / 4];
            if(at != 0x510) return output[port];
            // SCL, SDA and the buttons are pulled up.
            uint High(int pin, bool high) => high ? 1u << pin : 0;
            return port == 1 ? 0 : High(8, true) | High(16, !SdaStuck) | High(14, Seconds >= releasedAt[0]) | High(23, Seconds >= releasedAt[1]);
        }

        public void WriteDoubleWord(long at, uint value)
        {
            var port = Port(ref at);
            if(at >= 0x700) config[32 * port + (at - 0x700) / 4] = value;
            else if(at == 0x508) output[port] |= value;
            else if(at == 0x50c)
            {
                if(port == 0 && (output[0] & value) != 0) RememberRows(value);
                output[port] &= ~value;
            }
            else this.Log(LogLevel.Error, "Register 0x{0:X} is not modelled", at);
        }

        private void RememberRows(uint goingLow)
        {
            for(var row = 0; row < Rows.Length; row++)
            {
                if((goingLow >> Rows[row] & 1) == 0 || !Drives(Rows[row], true)) continue;
                MostRowsLit = Math.Max(MostRowsLit, Rows.Count(pin => Drives(pin, true)));
                (patterns[row], litAt[row]) = (ColumnPattern, Seconds);
            }
        }

        private string ColumnPattern => string.Concat(Columns.Select(pin => Drives(pin, false) ? '#' : '.'));

        private bool Drives(int pin, bool high) => (config[pin] & 1) == 1 && (output[pin / 32] >> pin % 32 & 1) == (high ? 1 : 0);

        private bool IsHighDrive(int pin) => (config[pin] >> 8 & 7) == 3;

        private static int Port(ref long at) { if(at < 0x800) return 0; at -= 0x300; return 1; }

        private static readonly int[] Rows = { 21, 22, 15, 24, 19 }, Columns = { 28, 11, 31, 37, 30 };
        private readonly IMachine machine;
        private readonly uint[] config = new uint[64], output = new uint[2];
        private readonly double[] releasedAt = new double[2], litAt = { -1, -1, -1, -1, -1 };
        private readonly string[] patterns = new string[5];
    }

    // The accelerometer and its FIFO. Each sample is the next row of a CSV file whose last three columns are in g.
    public class Lsm303agr : IPeripheral
    {
        public Lsm303agr(IMachine machine) { this.machine = machine; PowerCycle(); }

        public bool Present { get; set; } = true;
        // The ratio of the real rate to the nominal one.
        public double Drift { get; set; } = 1;
        // The samples that its FIFO has lost.
        public ulong Overwritten { get; set; }

        // The processor's reset does not reach this chip.
        public void Reset() { }

        public void PowerCycle() { Array.Clear(reg, 0, reg.Length); reg[0x0f] = 0x33; reg[0x20] = 7; fifo.Clear(); }

        public void Load(ReadFilePath file)
        {
            rows = File.ReadLines(file).Where(line => line.Length > 0 && "-0123456789".Contains(line[0]))
                .Select(line => line.Split(',').TakeLast(3).Select(x => double.Parse(x, CultureInfo.InvariantCulture)).ToArray())
                .ToArray();
        }

        public void Write(byte[] bytes)
        {
            CatchUp();
            pointer = bytes[0] & 0x7f;
            step = bytes[0] >> 7;
            foreach(var value in bytes.Skip(1))
            {
                reg[pointer] = value;
                if(!Queueing) fifo.Clear();
                pointer += step;
            }
        }

        public byte[] Read(int count)
        {
            CatchUp();
            var bytes = new byte[count];
            for(var i = 0; i < count; i++)
            {
                var sample = fifo.Count > 0 ? fifo.Peek() : latest;
                if(pointer >= 0x28 && pointer <= 0x2d) bytes[i] = (byte)(sample[(pointer - 0x28) / 2] >> 8 * (pointer & 1));
                else if(pointer == 0x2f) bytes[i] = (byte)((fifo.Count > (reg[0x2e] & 31) ? 0x80 : 0) | (fifo.Count == 32 ? 0x5f : fifo.Count == 0 ? 0x20 : fifo.Count));
                else bytes[i] = reg[pointer];
                if(pointer == 0x2d && Queueing) { fifo.TryDequeue(out _); pointer -= 5 * step; }
                else pointer += step;
            }
            return bytes;
        }

        private bool Queueing => (reg[0x24] & 0x40) != 0 && reg[0x2e] >> 6 != 0;

        private void CatchUp()
        {
            var now = machine.ClockSource.CurrentValue.TotalSeconds;
            bool lowPower = (reg[0x20] & 8) != 0, fine = (reg[0x23] & 8) != 0;
            var hertz = new double[] { 0, 1, 10, 25, 50, 100, 200, 400, 1620, lowPower ? 5376 : 1344 }[reg[0x20] >> 4];
            var bits = lowPower ? 8 : fine ? 12 : 10;
            var perCount = new[] { 0.0039, 0.00782, 0.01563, 0.0469 }[reg[0x23] >> 4 & 3] * Math.Pow(2, 10 - bits);
            var top = 1 << bits - 1;
            for(due += (now - seen) * hertz * Drift, seen = now; due >= 1; due--)
            {
                latest = rows[row++ % rows.Length].Select(g => Math.Clamp((int)Math.Round(g / perCount), -top, top - 1) << 16 - bits).ToArray();
                if(!Queueing || fifo.Count == 32 && reg[0x2e] >> 6 == 1) continue;
                if(fifo.Count == 32) { fifo.Dequeue(); Overwritten++; }
                fifo.Enqueue(latest);
            }
        }

        private readonly IMachine machine;
        private readonly byte[] reg = new byte[0x80];
        private readonly Queue<int[]> fifo = new Queue<int[]>();
        private double[][] rows = { new double[] { 0, 0, -1 } };
        private int[] latest = new int[3];
        private int pointer, step, row;
        private double due, seen;
    }

    // The microphone and its bias. It plays a 16-bit mono WAV file over and over.
    public class Microphone : IPeripheral
    {
        public Microphone(Pins pins) { this.pins = pins; }

        public void Reset() { }

        public void Load(ReadFilePath file)
        {
            var bytes = File.ReadAllBytes(file);
            var data = bytes.AsSpan().IndexOf(Encoding.ASCII.GetBytes("data")) + 8;
            hertz = BitConverter.ToInt32(bytes, 24);
            samples = Enumerable.Range(0, (bytes.Length - data) / 2).Select(i => BitConverter.ToInt16(bytes, data + 2 * i) / 32768.0).ToArray();
        }

        // The voltage at its pin, as a share of the supply.
        public double Level(double seconds)
        {
            if(!pins.MicrophonePowered) { unpoweredAt = seconds; return 0; }
            // The firmware powers it only while the ADC runs, so a pause means that it was off.
            if(seconds - seenAt > 0.1) unpoweredAt = seconds;
            seenAt = seconds;
            var settled = 1 - Math.Exp((unpoweredAt - seconds) / SettlingSeconds);
            return settled * Bias * (1 + samples[(long)(seconds * hertz) % samples.Length]);
        }

        // Both are assumptions: a bias near the middle of the ADC's range, and its time constant.
        private const double Bias = 1.0 / 34, SettlingSeconds = 0.04;
        private readonly Pins pins;
        private double[] samples = { 0 };
        private double hertz = 1, unpoweredAt, seenAt;
    }
}
